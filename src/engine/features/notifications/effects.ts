import {
  type AccountKey,
  type Change,
  type Position,
  privacyChangesIn,
  type Source,
} from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { MemberKey, NewMember, Subject } from "../../../ports/notification-store.js";
import { topicOf } from "./topics.js";

/** What one change of the log does to notifications. */
export type Effect = { position: Position; timeMs: number } & (
  | { add: NewMember }
  | { remove: MemberKey }
  | { removeVia: PostId }
  /** This account's privacy has changed. */
  | { privacy: AccountKey }
  /** An import has stored members, which show once the lease's position has passed them. */
  | { imported: true }
);

/** One actor's doing, as it concerns one recipient. */
interface Cause extends Subject {
  actor: AccountKey;
  recipient: AccountKey;
  via: bigint | null;
}

const NOTHING = { post: null, kind: null, via: null };

function causesOfPost({ id, sources, parent, notify = [] }: Change<"post.created">): Cause[] {
  const own = { actor: (sources[0] as Source).key, kind: null, via: BigInt(id), post: BigInt(id) };
  const causes = notify
    .filter((recipient) => recipient !== parent?.author)
    .map((recipient): Cause => ({ ...own, recipient, type: "mention" }));
  if (!parent) return causes;
  const post = parent.as === "repost" ? BigInt(parent.id) : own.post;
  return [
    ...causes,
    { ...own, recipient: parent.author, type: parent.as === "reply" ? "reply" : "repost", post },
  ];
}

function causesOf(change: Change): Cause[] {
  switch (change.kind) {
    case "post.created":
      return causesOfPost(change);
    case "follow.created":
    case "follow.deleted":
      if ("approved" in change) return [];
      return [{ ...NOTHING, type: "follow", actor: change.reader, recipient: change.source }];
    case "request.created":
    case "request.deleted":
      return [{ ...NOTHING, type: "request", actor: change.reader, recipient: change.source }];
    case "reaction.created":
    case "reaction.deleted": {
      const { account: actor, author: recipient, id, reaction: kind } = change;
      return [{ type: "reaction", actor, recipient, post: BigInt(id), kind, via: null }];
    }
    default:
      return [];
  }
}

/** Mutes, blocks and visibility play no part here: they can change, so they are applied when a group is read. */
export function effectsOf(change: Change, timeMs: number): Effect[] {
  const when = { position: change.position, timeMs };
  if (change.kind === "post.deleted") return [{ ...when, removeVia: BigInt(change.id) }];
  if (change.kind === "account.updated" || change.kind === "imported") {
    const effects = privacyChangesIn(change).map((privacy): Effect => ({ ...when, privacy }));
    return "notifications" in change && change.notifications
      ? [...effects, { ...when, imported: true }]
      : effects;
  }
  return causesOf(change)
    .filter(({ actor, recipient }) => actor !== recipient)
    .map((cause): Effect => {
      const member = { ...cause, topic: topicOf(cause), ...when };
      return change.kind.endsWith(".created") ? { ...when, add: member } : { ...when, remove: member };
    });
}
