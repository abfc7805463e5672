import type { AccountKey } from "../../../model/change.js";
import type { PostRow } from "../../../ports/rows.js";
import { profilesIn } from "../caches/account-caches.js";
import { postsIn } from "../caches/post-caches.js";
import type { Viewer } from "../rules/viewer.js";
import type { Scene } from "../rules/visibility.js";
import type { Facts } from "./facts.js";
import type { Reading } from "./reading.js";

/** Shows the rules one read's caches, for one stage. A row that is missing is noted, and the stage then runs again. */
export class ReadScene implements Scene {
  readonly viewer: Viewer | undefined;

  constructor(
    private readonly reading: Reading,
    private readonly facts: Facts,
  ) {
    this.viewer = reading.viewer;
  }

  isErased(account: AccountKey): boolean {
    return this.reading.isErased(account);
  }

  /** The account is noted, so that the read starts over if it goes private meanwhile. */
  isPublic(account: AccountKey): boolean {
    const { facts } = this;
    if (facts.get(profilesIn(this.reading.view), account)?.private !== false) return false;
    if (facts.takenAsPublic.at(-1) !== account) facts.takenAsPublic.push(account);
    return true;
  }

  post(id: string): PostRow | undefined {
    return this.facts.get(postsIn(this.reading.view).outlines, BigInt(id));
  }

  remember(ancestor: string, judge: () => boolean): boolean {
    const { reading } = this;
    reading.verdicts ??= new Map();
    const verdict = reading.verdicts.get(ancestor) ?? judge();
    if (this.facts.complete) reading.verdicts.set(ancestor, verdict);
    return verdict;
  }
}
