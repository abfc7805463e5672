// Reposts and quotes are counted through rows of their own, so that one account's repeats count once, and so that they
// can be uncounted when their original goes without being read or changed.

import { isDeepStrictEqual } from "node:util";
import type { Parent } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { LIMITS } from "../../../model/limits.js";
import type { PostId } from "../../../model/post-id.js";
import {
  type Audience,
  carriersOf,
  emptyTally,
  type RepostRow,
  type StoredPost,
  shareOf,
  type Thread,
} from "../../../ports/rows.js";
import type { Task } from "../../core/commit/committer.js";
import type { Draft } from "../../core/commit/draft.js";
import { isShown } from "../../core/commit/draft-scene.js";
import type { Uses } from "../../core/services.js";

const STRANDED_POLL_MS = 500;

const STRANDINGS_PER_STEP = 200;

function inShare(draft: Draft, original: PostId, share: bigint): RepostRow[] {
  return draft.reposts.inGroup(original).filter((row) => row.share === share);
}

function setCounted(draft: Draft, row: RepostRow, counted: boolean): void {
  if (counted) draft.reposts.put(row);
  else draft.reposts.remove(row);
  for (const key of row.carriers) draft.count(key, "posts", counted ? 1 : -1);
}

/** One whose original is gone is not counted, and so is not uncounted either. */
export function countRepost(draft: Draft, post: StoredPost, { parent }: Thread, step: 1 | -1): void {
  const [original, share] = [BigInt(parent.id), shareOf(post.id, post.author, parent.as)];
  const known = draft.reposts.get(original, post.id);
  if (step > 0 ? !isShown(draft, draft.post(original)) : !known) return;
  setCounted(draft, known ?? { original, share, post: post.id, carriers: carriersOf(post) }, step > 0);
  const alone = parent.as === "quote" || inShare(draft, original, share).every((row) => row.post === post.id);
  if (alone) tallyChild(draft, parent, step);
}

/** The bare repost that the author has already made of this post, for the same feeds and the same audience. */
export function findSameRepost(draft: Draft, original: PostId, audience: Audience): StoredPost | undefined {
  const essence = ({ visibility, feeds }: Audience): unknown => [
    visibility,
    new Set(feeds.filter((feed) => !draft.accountAt(feed).erased)),
  ];
  const rows = inShare(draft, original, shareOf(original, audience.author, "repost"));
  const oldest = rows.sort((a, b) => (a.post < b.post ? -1 : 1)).slice(0, LIMITS.bareRepostsPerAccount);
  const wanted = essence(audience);
  const same = oldest.find(({ post }) => isDeepStrictEqual(essence(draft.post(post) as StoredPost), wanted));
  if (same || oldest.length < LIMITS.bareRepostsPerAccount) return draft.post(same?.post);
  throw new FanlineError(
    "conflict",
    `An account makes at most ${LIMITS.bareRepostsPerAccount} bare reposts of one post`,
  );
}

/** Uncounts the reposts of a post that is gone, and theirs in turn. Those that were not loaded wait for a worker. */
export function strandReposts(draft: Draft, post: PostId): void {
  for (const row of draft.reposts.inGroup(post)) {
    setCounted(draft, row, false);
    strandReposts(draft, row.post);
  }
  if (draft.partlyLoaded.has(post)) draft.strandings.put({ post, waiting: true });
}

function strandTask(posts: readonly PostId[]): Task<void> {
  return {
    size: posts.length,
    declare(needs) {
      for (const post of posts) needs.repostsOf(post);
    },
    apply(draft) {
      for (const post of posts) {
        draft.strandings.put({ post, waiting: false });
        strandReposts(draft, post);
      }
    },
  };
}

/** Goes on with the reposts that were too many for the commit in which their original went. */
export function startUncounting({
  store,
  committer,
  background,
}: Uses<"store" | "committer" | "background">): void {
  async function step(): Promise<boolean> {
    const posts = await store.posts.stranding(STRANDINGS_PER_STEP);
    if (posts.length > 0) await committer.commit(strandTask(posts));
    return posts.length > 0;
  }
  background.run({ name: "uncounting reposts", restMs: STRANDED_POLL_MS, step });
}

export function tallyChild(draft: Draft, parent: Parent, step: 1 | -1): void {
  const post = BigInt(parent.id);
  const tally = { ...(draft.tallies.get(post) ?? emptyTally(post)) };
  tally[parent.as === "reply" ? "replies" : "reposts"] += step;
  draft.tallies.put(tally);
}
