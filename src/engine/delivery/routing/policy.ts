import type { Decision, Route, Strategy } from "../../../model/routing.js";

export interface Policy {
  strategy: Strategy;
  threshold: number;
  /** At most the threshold, and below it while fan-out is behind. */
  effectiveThreshold: number;
  /** In posts a minute. */
  prolificRate: number;
  /** Above this many posts a minute, pulling a source costs less than pushing it. Infinite when it is not in use. */
  breakEvenRate: number;
}

export interface SourceLoad {
  followers: number;
  postsPerMinute: number;
  pin: Route | undefined;
  /** Whether its last posts were left pulled. */
  pulled: boolean;
}

/** A pulled source returns to push only well inside a limit, so that one which hovers there does not flap. */
const FOLLOWER_HYSTERESIS = 0.9;
const RATE_HYSTERESIS = 0.5;
/** Each pulled source takes a cached list in every server, which pushing to fewer followers than this never repays. */
const FEWEST_WORTH_PULLING = 100;

/** Every answer gives the same pages. It decides only whether writers or readers pay. */
export function decide(policy: Policy, { followers, postsPerMinute, pin, pulled }: SourceLoad): Decision {
  if (pin) return { route: pin, reason: "pinned" };
  if (policy.strategy !== "hybrid") return { route: policy.strategy, reason: "strategy" };
  if (followers > policy.threshold * (pulled ? FOLLOWER_HYSTERESIS : 1))
    return { route: "pull", reason: "celebrity" };
  const rate = postsPerMinute / (pulled ? RATE_HYSTERESIS : 1);
  // Its posts cost more pushes each minute than one post of a celebrity would.
  if (rate > policy.prolificRate && rate * followers > policy.threshold)
    return { route: "pull", reason: "prolific" };
  if (followers > policy.effectiveThreshold) return { route: "pull", reason: "backlog" };
  if (followers >= FEWEST_WORTH_PULLING && rate > policy.breakEvenRate)
    return { route: "pull", reason: "cost" };
  return { route: "push", reason: "ordinary" };
}
