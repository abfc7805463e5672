// A token names its account, and a name outlives the account. So a token is held against the name's last erasure.
import { FanlineError } from "../../model/errors.js";
import type { Actor } from "../../model/types.js";
import type { Erasures } from "../../ports/store.js";
import type { LogFollower } from "./log/log-follower.js";
import { Facts } from "./reads/facts.js";

/** A token that does not say when it was issued is taken to be older than any erasure. */
export function refuseOutlived({ issuedAtMs = 0 }: Actor, erasedMs: number | undefined): void {
  if (erasedMs === undefined || issuedAtMs > erasedMs) return;
  throw new FanlineError(
    "unauthorized",
    "This token's account was erased; to use the name again, sign a token whose iat is later than that",
  );
}

/** For all but writes, which are checked as they commit. */
export class OutlivedTokens {
  constructor(
    private readonly erasures: Erasures,
    private readonly log: LogFollower,
  ) {}

  /** As of the last look at the log. For an account checked before, it is two look-ups in memory and no promise. */
  check(actor: Actor): Promise<void> | undefined {
    const { accountKeys, rows } = this.log.view;
    const key = accountKeys.get(actor.account);
    const known = key === undefined ? undefined : rows.nameErasures.get(key);
    if (!known) return this.load(actor);
    refuseOutlived(actor, known.timeMs);
    return undefined;
  }

  async checkNow(actor: Actor): Promise<void> {
    await this.log.catchUp();
    await this.check(actor);
  }

  private async load(actor: Actor): Promise<void> {
    const { accountKeys, rows } = this.log.view;
    const key = await accountKeys.find(actor.account);
    const erasedMs =
      key === undefined
        ? (await this.erasures.timesOf([actor.account]))[0]
        : (await Facts.gather((facts) => facts.get(rows.nameErasures, key)))?.timeMs;
    refuseOutlived(actor, erasedMs);
  }
}
