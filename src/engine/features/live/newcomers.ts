import type { AccountKey } from "../../../model/change.js";
import type { Store } from "../../../ports/store.js";
import type { LiveChange } from "./changes.js";
import type { Roster } from "./roster.js";

function accountsIn(change: LiveChange): readonly AccountKey[] {
  if ("reader" in change) return [change.reader, change.source];
  if (change.kind === "post.created") return change.carriers;
  return change.kind === "imported" ? change.readers : [];
}

/**
 * Watches for the first use, or the erasure, of the unused names that have streams. The log names no names, so they
 * have to be looked up. But keys are handed out in order, so only a key higher than any before it calls for that.
 */
export class Newcomers {
  /** No stream on the roster is waiting for a key up to this. */
  private newest: AccountKey = 0;

  constructor(
    private readonly store: Store,
    private readonly roster: Roster,
  ) {}

  /** Comes before these changes are played. */
  async identify(changes: readonly LiveChange[]): Promise<void> {
    let { newest } = this;
    for (const change of changes) for (const key of accountsIn(change)) newest = Math.max(newest, key);
    const erasure = changes.some(({ kind }) => kind === "account.erased");
    if (newest > this.newest || erasure) await this.lookUp(erasure);
    this.newest = newest;
  }

  private async lookUp(erasure: boolean): Promise<void> {
    const { roster, store } = this;
    const waiting = roster.byName.keys();
    if (waiting.length === 0) return;
    const keys = new Map((await store.accounts.byName(waiting)).map(({ name, key }) => [name, key]));
    // A name that is found may have been erased first, and be somebody else's now.
    const names = erasure ? waiting : [...keys.keys()];
    const times = names.length > 0 ? await store.erasures.timesOf(names) : [];
    for (const [at, name] of names.entries()) {
      const key = keys.get(name);
      for (const stream of [...roster.byName.get(name)]) {
        // The name was erased since the stream opened. Once detached, it reloads its rules, which ends it.
        if (times[at] !== stream.unused?.erasedMs) roster.detach(stream, 0);
        else if (key !== undefined) roster.identify(stream, key);
      }
    }
  }
}
