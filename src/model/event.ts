import type { Position } from "./change.js";

interface Envelope {
  /** Rises only if a field changes its meaning or goes. New fields and types may come at any time. */
  version: 1;
  /** The same when an event is delivered again. */
  id: string;
  /** The event's place in the order of all changes. */
  position: Position;
  /** When it was committed: ISO 8601 in UTC. */
  time: string;
}

/** A change as subscribers and Kafka consumers see it: ids, and no content. */
export type FeedEvent = Envelope &
  (
    | {
        type: "post.created" | "post.edited" | "post.deleted";
        author: string;
        postId: string;
        externalId?: string;
      }
    | { type: `${"follow" | "request"}.${"created" | "deleted"}`; follower: string; followee: string }
    | { type: `${"mute" | "block"}.${"created" | "deleted"}`; account: string; target: string }
    | { type: "reaction.created" | "reaction.deleted"; account: string; postId: string; kind: string }
    | { type: "account.updated" | "account.erased"; account: string }
    /** The subscriber was away for longer than the log is kept, and has missed events before this position. */
    | { type: "events.lost" }
  );

/** The account whose action it was. Events with one key keep their order on every queue. */
export function keyOf(event: FeedEvent): string {
  if ("author" in event) return event.author;
  if ("follower" in event) return event.follower;
  return "account" in event ? event.account : event.type;
}
