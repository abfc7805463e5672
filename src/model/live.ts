import type { z } from "zod";
import type { AccountId, liveOptionsSchema } from "./inputs.js";
import type { Post } from "./types.js";

/** How often a stream shows that it is alive. */
export const HEARTBEAT_MS = 15_000;

/** Each event's `cursor` resumes the stream after that event. */
export type LiveEvent = { cursor: string } & (
  | { type: "post"; post: Post }
  /** The post as it now is. It may be one that the reader has not loaded. */
  | { type: "edit"; post: Post }
  | { type: "delete"; id: string }
  /** The stream is open: first of all, and again after each reconnection. */
  | { type: "ready" }
  /** What was missed can no longer be replayed, so load the timeline again. The stream goes on from now. */
  | { type: "reset" }
);

export interface LiveOptions extends z.input<typeof liveOptionsSchema> {
  /** Ends the iteration, without an error. */
  signal?: AbortSignal;
}

export interface LiveApi {
  /** What happens to the account's timeline after `cursor`, or from now on. It opens when iteration begins. */
  live(account: AccountId, options?: LiveOptions): AsyncGenerator<LiveEvent, void>;
}

/** An event from its name and its JSON. Undefined for a name that this version does not know. */
export function toLiveEvent(type: string | undefined, cursor: string, json: string): LiveEvent | undefined {
  if (type === "post" || type === "edit") return { type, cursor, post: JSON.parse(json) as Post };
  if (type === "delete") return { type, cursor, id: (JSON.parse(json) as Pick<Post, "id">).id };
  return type === "reset" ? { type, cursor } : undefined;
}
