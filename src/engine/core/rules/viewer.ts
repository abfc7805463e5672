import type { AccountKey } from "../../../model/change.js";
import { BLOCKED, includes, MUTED, rankOf } from "../../../model/relations.js";

/** An account that has never been used: it has no relations, and no post is its own. */
export const NOBODY: AccountKey = 0;

/** Somebody who is signed out. Like `NOBODY`, but with no reactions of its own to be told of. */
export const VISITOR_KEY: AccountKey = -1;

/** One account's relations, as the rules ask about them. An erased account is in none, from the moment of erasure. */
export class Viewer {
  /** Whether it has any mutes or blocks, which few do. */
  private readonly avoids: boolean;
  /** The last answer is remembered, because the rules ask about a post's author several times in a row. */
  private lastAsked: AccountKey = VISITOR_KEY;
  private lastAnswer = false;

  constructor(
    readonly key: AccountKey,
    readonly relations: Uint32Array,
    private readonly erased: ReadonlySet<AccountKey>,
  ) {
    this.avoids = relations.length > 0 && (relations[relations.length - 1] as number) >= MUTED;
  }

  /** True of itself too. */
  follows(account: AccountKey): boolean {
    if (account !== this.lastAsked) {
      this.lastAsked = account;
      this.lastAnswer = this.has(account, 0);
    }
    return this.lastAnswer;
  }

  mutes(account: AccountKey): boolean {
    return this.avoids && this.has(account, MUTED);
  }

  /** Whichever of the two made the block. */
  blocks(account: AccountKey): boolean {
    return this.avoids && this.has(account, BLOCKED);
  }

  /** Whose posts make up its timeline: itself and those it follows and has not muted, ascending. */
  sources(): Uint32Array {
    const { relations } = this;
    if (!this.avoids) return relations;
    const [follows, mutesEnd] = [rankOf(relations, MUTED), rankOf(relations, BLOCKED)];
    const followed = relations.subarray(0, follows);
    // The runs between the muted are copied whole, so the cost follows the mutes and hardly the follows.
    let kept: Uint32Array | undefined;
    let [size, from] = [0, 0];
    for (let at = follows; at < mutesEnd; at++) {
      const muted = (relations[at] as number) - MUTED;
      const rank = rankOf(followed, muted);
      if (followed[rank] !== muted) continue;
      kept ??= new Uint32Array(follows);
      kept.set(followed.subarray(from, rank), size);
      size += rank - from;
      from = rank + 1;
    }
    kept?.set(followed.subarray(from), size);
    return kept ? kept.subarray(0, size + follows - from) : followed;
  }

  /** How many accounts it has a block with, at most. */
  get blockCount(): number {
    return this.avoids ? this.relations.length - rankOf(this.relations, BLOCKED) : 0;
  }

  /** Its mutes, and the blocks that it is on either end of. */
  get avoidedCount(): number {
    return this.relations.length - rankOf(this.relations, MUTED);
  }

  private has(account: AccountKey, offset: number): boolean {
    return (
      includes(this.relations, account + offset) && (this.erased.size === 0 || !this.erased.has(account))
    );
  }
}
