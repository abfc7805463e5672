import type { Scenario } from "./scenario.js";

const STEEPEST = 32;
const BISECTIONS = 60;

/** The sum of rank to the power of `-skew`, from rank 1 to `ranks`. Past the first, it is taken as an integral. */
function weightOfTop(ranks: number, skew: number): number {
  if (ranks < 1) return 0;
  const [power, span] = [1 - skew, Math.log((ranks + 0.5) / 1.5)];
  return 1 + 1.5 ** power * (power === 0 ? span : Math.expm1(power * span) / power);
}

/** Takes followers to fall by a power of rank: the one power that gives both this largest account and this mean. */
export function pulledAbove(
  threshold: number,
  { users, follows, largestAccount }: Scenario,
): { accounts: number; shareOfFollows: number } {
  if (largestAccount <= threshold) return { accounts: 0, shareOfFollows: 0 };
  let [low, high] = [0, STEEPEST];
  for (let step = 0; step < BISECTIONS; step++) {
    const skew = (low + high) / 2;
    if (largestAccount * weightOfTop(users, skew) > users * follows) low = skew;
    else high = skew;
  }
  const accounts = Math.floor(Math.min(users, (largestAccount / threshold) ** (1 / high)));
  return { accounts, shareOfFollows: weightOfTop(accounts, high) / weightOfTop(users, high) };
}
