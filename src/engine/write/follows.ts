import type { AccountKey } from "../../model/change.js";
import type { Draft } from "./draft.js";

export function startFollow(draft: Draft, follower: AccountKey, followee: AccountKey, since: number): void {
  draft.putFollow({ follower, followee, since });
  draft.count(follower, "following", 1);
  draft.count(followee, "followers", 1);
}

export function follow(draft: Draft, follower: string, followee: string): boolean {
  if (follower === followee) return false;
  const [reader, source] = [draft.account(follower).key, draft.account(followee).key];
  if (draft.follow(reader, source)?.since) return false;
  startFollow(
    draft,
    reader,
    source,
    draft.log({ kind: "follow.created", follower, followee, reader, source }),
  );
  return true;
}

/** Remembered even if there was no follow, since a backfill may still be on its way to that row. */
export function unfollow(draft: Draft, follower: string, followee: string): boolean {
  if (follower === followee) return false;
  const [reader, source] = [draft.account(follower).key, draft.account(followee).key];
  const known = draft.follow(reader, source);
  if (known?.since !== 0) draft.putFollow({ follower: reader, followee: source, since: 0 });
  if (!known?.since) return false;
  draft.count(reader, "following", -1);
  draft.count(source, "followers", -1);
  draft.log({ kind: "follow.deleted", follower, followee, reader, source });
  return true;
}
