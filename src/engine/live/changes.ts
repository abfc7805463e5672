import { type AccountKey, type Change, isJob, type Job } from "../../model/change.js";
import type { Commit } from "../../ports/store.js";

/** A change that can matter to a stream. */
export type LiveChange = Job | PostChange;

/** To a stream, a purge is the deletion of some of an erased account's posts. */
export type PostChange = Change<"post.created" | "post.edited" | "post.deleted" | "purged">;

/** A post that a change is about. */
export type Subject = [id: string, carriers: readonly AccountKey[]];

export const EVENT_TYPES = {
  "post.created": "post",
  "post.edited": "edit",
  "post.deleted": "delete",
  purged: "delete",
} as const;

export function isPostChange(change: Change): change is PostChange {
  return change.kind in EVENT_TYPES;
}

export function liveChanges(commits: readonly Commit[]): LiveChange[] {
  return commits
    .flatMap(({ changes }) => changes)
    .filter((change): change is LiveChange => isPostChange(change) || isJob(change));
}

export function subjectsOf(change: PostChange): readonly Subject[] {
  if (change.kind === "purged") return change.buried ?? [];
  return [
    [change.id, change.kind === "post.created" ? change.sources.map(({ key }) => key) : change.carriers],
  ];
}
