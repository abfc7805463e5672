import {
  type AccountKey,
  bytesOf,
  type Change,
  isJob,
  type Job,
  type Position,
} from "../../../model/change.js";
import type { Commit } from "../../../ports/store.js";

/** Most changes are these, so they are kept without what no stream needs. */
interface Created {
  kind: "post.created";
  position: Position;
  id: string;
  carriers: AccountKey[];
}

const NEW_POST_BYTES = 160;

/** To a stream, a purge is the deletion of some of an erased account's posts. */
export type PostChange = Created | Change<"post.edited" | "post.deleted" | "purged">;

/** A change that can matter to a stream. */
export type LiveChange = Exclude<Job, { kind: "post.created" }> | PostChange;

/** A post that a change is about. */
export type ChangedPost = [id: string, carriers: readonly AccountKey[]];

export const EVENT_TYPES = {
  "post.created": "post",
  "post.edited": "edit",
  "post.deleted": "delete",
  purged: "delete",
} as const;

export function isPostChange(change: LiveChange): change is PostChange {
  return change.kind in EVENT_TYPES;
}

export function liveChanges(commits: readonly Commit[]): LiveChange[] {
  const live: LiveChange[] = [];
  for (const { changes } of commits) {
    for (const change of changes) {
      const { kind, position } = change;
      if (kind === "post.created")
        live.push({ kind, position, id: change.id, carriers: change.sources.map(({ key }) => key) });
      else if (kind === "post.edited" || kind === "post.deleted" || isJob(change)) live.push(change);
    }
  }
  return live;
}

/** About what they take on the heap. */
export function bytesIn(changes: readonly LiveChange[]): number {
  let bytes = 0;
  for (const change of changes)
    bytes += change.kind === "post.created" ? NEW_POST_BYTES + 8 * change.carriers.length : bytesOf(change);
  return bytes;
}

export function subjectsOf(change: PostChange): readonly ChangedPost[] {
  return change.kind === "purged" ? (change.buried ?? []) : [[change.id, change.carriers]];
}
