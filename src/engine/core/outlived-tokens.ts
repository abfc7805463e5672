// An erased account's name can be used again, so a token is refused if it was issued before the name's last erasure.
import { FanlineError, isOutage } from "../../model/errors.js";
import type { AccountPrincipal } from "../../model/principal.js";
import type { Erasures } from "../../ports/store.js";
import { nameErasuresIn } from "./caches/account-caches.js";
import { accountKeysIn } from "./caches/account-keys.js";
import type { LogFollower } from "./log/log-follower.js";
import { Facts } from "./reads/facts.js";

/** A token that does not say when it was issued is taken to be older than any erasure. */
export function refuseOutlived({ issuedAtMs = 0 }: AccountPrincipal, erasedMs: number | undefined): void {
  if (erasedMs === undefined || issuedAtMs > erasedMs) return;
  throw new FanlineError(
    "unauthorized",
    "This token's account was erased; to use the name again, sign a token whose iat is later than that",
  );
}

/** For all calls but writes, which are checked as they commit. */
export class OutlivedTokens {
  constructor(
    private readonly erasures: Erasures,
    private readonly log: LogFollower,
  ) {}

  /** As of the last look at the log. For an account checked before, it is two look-ups in memory and no promise. */
  check(token: AccountPrincipal): Promise<void> | undefined {
    const { view } = this.log;
    const key = accountKeysIn(view).get(token.account);
    const known = key === undefined ? undefined : nameErasuresIn(view).get(key);
    if (!known) return this.load(token);
    refuseOutlived(token, known.timeMs);
    return undefined;
  }

  /**
   * Runs a call unless its token is outlived. A read is checked once it is done, by the look at the log that it took
   * anyway, and also if it fails: even a 404 tells something of what the name's new owner may see.
   */
  async around<Result>(
    token: AccountPrincipal,
    reads: boolean,
    call: () => Promise<Result>,
  ): Promise<Result> {
    if (!reads)
      return this.log
        .catchUp()
        .then(() => this.check(token))
        .then(call);
    let result: Result;
    try {
      result = await call();
    } catch (error) {
      if (!isOutage(error)) await this.check(token);
      throw error;
    }
    return this.check(token)?.then(() => result) ?? result;
  }

  private async load(token: AccountPrincipal): Promise<void> {
    const { view } = this.log;
    const key = await accountKeysIn(view).find(token.account);
    const erasedMs =
      key === undefined
        ? (await this.erasures.timesOf([token.account]))[0]
        : (await Facts.gather((facts) => facts.get(nameErasuresIn(view), key)))?.timeMs;
    refuseOutlived(token, erasedMs);
  }
}
