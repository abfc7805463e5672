import type { AccountKey } from "../../../model/change.js";
import { timeOf } from "../../../model/post-id.js";
import { TIMELINE_LIMITS } from "../../../model/timeline.js";
import { newestFirst } from "../../core/lists/post-walks.js";
import type { Shown } from "../../core/reads/admit.js";

/** The posts that one item of a page stands for, newest first. */
export type Item = [Shown, ...Shown[]];

/** The id of the post that this one repeats with no words of its own. */
export function repeatedBy({ thread }: Shown): string | undefined {
  return thread?.parent.as === "repost" ? thread.parent.id : undefined;
}

/** Gathers posts, given newest first, into stories: bare reposts by their original, and the others by author. */
export class Fold {
  /** In the order of their newest posts. */
  readonly items: Item[] = [];
  private readonly latest = new Map<AccountKey | string, Item>();

  constructor(private readonly gapMs: number) {}

  static all(posts: readonly Shown[], gapMs: number): Item[] {
    const fold = new Fold(gapMs);
    for (const post of posts.toSorted(newestFirst)) if (!fold.join(post)) fold.begin(post);
    return fold.items;
  }

  /** Returns false, and does nothing, unless the post belongs to a story that has room for it. */
  join(post: Shown): boolean {
    const original = repeatedBy(post);
    const item = this.latest.get(original ?? post.author);
    if (!item || item.length === TIMELINE_LIMITS.storyPosts) return false;
    if (original === undefined && timeOf((item.at(-1) as Shown).id) - timeOf(post.id) > this.gapMs)
      return false;
    item.push(post);
    return true;
  }

  begin(post: Shown): void {
    const item: Item = [post];
    this.items.push(item);
    this.latest.set(repeatedBy(post) ?? post.author, item);
  }
}
