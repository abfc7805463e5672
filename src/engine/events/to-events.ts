import type { Change } from "../../model/change.js";
import type { FeedEvent } from "../../model/event.js";
import type { Commit } from "../../ports/store.js";

function envelope(position: number, timeMs: number): Pick<FeedEvent, "version" | "id" | "position" | "time"> {
  // A restored database uses positions again, so the time is part of the id.
  return { version: 1, id: `${position}-${timeMs}`, position, time: new Date(timeMs).toISOString() };
}

function toEvent(change: Change, timeMs: number): FeedEvent | undefined {
  const common = envelope(change.position, timeMs);
  switch (change.kind) {
    case "post.created":
    case "post.edited":
    case "post.deleted": {
      const { kind, author, id, externalId } = change;
      return { ...common, type: kind, author, postId: id, ...(externalId && { externalId }) };
    }
    case "follow.created":
    case "follow.deleted":
      return { ...common, type: change.kind, follower: change.follower, followee: change.followee };
    case "account.updated":
      return { ...common, type: change.kind, account: change.account };
    default:
      return undefined;
  }
}

/** Imports and the engine's own bookkeeping make no events. */
export function toEvents({ changes, timeMs }: Commit): FeedEvent[] {
  return changes.flatMap((change) => toEvent(change, timeMs) ?? []);
}

export function lostBefore({ changes, position, timeMs }: Commit): FeedEvent {
  const common = envelope(changes[0]?.position ?? position, timeMs);
  return { ...common, id: `${common.id}-lost`, type: "events.lost" };
}
