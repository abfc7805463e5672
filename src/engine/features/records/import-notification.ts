import { FanlineError } from "../../../model/errors.js";
import type { NotificationType } from "../../../model/notifications.js";
import type { PostId } from "../../../model/post-id.js";
import type { ParsedRecord } from "../../../model/records.js";
import { LINK } from "../../../model/relations.js";
import { causeOf, type MovedMember, type NewMember } from "../../../ports/notification-store.js";
import type { Draft } from "../../core/commit/draft.js";
import { isLive } from "../../core/commit/draft-scene.js";
import type { Needs } from "../../core/commit/needs.js";
import { topicOf } from "../notifications/topics.js";
import { refuseFuture } from "../posts/content.js";
import type { Counted } from "./import-post.js";

type NotificationRecord = ParsedRecord<"notification">;
type About = Pick<NewMember, "type" | "post" | "kind" | "via">;

const OPTIONAL = ["post", "reaction", "via"] as const;
const FIELDS: Record<NotificationType, readonly (typeof OPTIONAL)[number][]> = {
  follow: [],
  request: [],
  reaction: ["post", "reaction"],
  repost: ["post", "via"],
  reply: ["post", "via"],
  mention: ["post", "via"],
};

function aboutOf({ type, post, reaction, via }: NotificationRecord): About {
  const idOf = (id: string | undefined): PostId | null => (id === undefined ? null : BigInt(id));
  return { type, post: idOf(post), kind: reaction ?? null, via: idOf(via) };
}

export function declareNotification(needs: Needs, record: NotificationRecord): void {
  const { actor, account, post, reaction, via } = record;
  needs.pair(actor, account);
  for (const id of [post, via]) if (id) needs.post(id);
  if (post && reaction) needs.reaction(actor, post, reaction);
  needs.notifications.push([actor, account, topicOf(aboutOf(record))]);
}

/** Whether what the notification tells of is so in this database. */
function holds(
  draft: Draft,
  { type, actor, recipient, post, kind, via }: Omit<NewMember, "position">,
): boolean {
  if (type === "follow" || type === "request") return draft.holds(actor, recipient, LINK[type]);
  if (!isLive(draft, draft.post(post as PostId))) return false;
  if (type === "reaction") return Boolean(draft.reaction(actor, post as PostId, kind as string)?.since);
  const cause = draft.post(via as PostId);
  return isLive(draft, cause) && cause.author === actor;
}

/** It takes a new position, so groups keep their order, above any that the account has already. */
export function importNotification(draft: Draft, record: NotificationRecord, added: MovedMember[]): Counted {
  const { type, createdAt, first, seen, read } = record;
  for (const field of OPTIONAL) {
    const wanted = FIELDS[type].includes(field);
    if (wanted === (record[field] === undefined))
      throw new FanlineError(
        "invalid_input",
        `A ${type} notification ${wanted ? "needs" : "takes no"} ${field}`,
      );
  }
  refuseFuture(createdAt, draft.nowMs);
  const [actor, recipient] = [record.actor, record.account].map((name) => draft.findAccount(name)?.key);
  if (actor === undefined || recipient === undefined) return "skipped";
  const about = aboutOf(record);
  const member = { ...about, actor, recipient, topic: topicOf(about), timeMs: createdAt };
  if (!holds(draft, member)) return "skipped";
  if (draft.notifications.get(causeOf(member))) return "present";
  draft.notifications.put(member);
  added.push({ ...member, position: draft.nextPosition(), first, seen, read });
  return "added";
}
