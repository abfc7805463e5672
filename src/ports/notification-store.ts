import type { AccountKey } from "../model/change.js";
import type { NotificationType } from "../model/notifications.js";
import type { PostId } from "../model/post-id.js";
import type { Range } from "./store.js";

/** The lease of the consumer that turns the log into notifications. */
export const NOTIFICATIONS_LEASE = "notifications";

/** An actor is among a recipient's notifications at most once for a topic. */
export interface MemberKey {
  actor: AccountKey;
  recipient: AccountKey;
  /** Members of one topic share a group, until it is seen. */
  topic: string;
}

export const causeOf = ({ actor, recipient, topic }: MemberKey): string => `${actor} ${recipient} ${topic}`;

export interface Member {
  actor: AccountKey;
  /** Of the change that caused it. */
  position: number;
  timeMs: number;
  /** The actor's post that caused it. The member shows only while that does. */
  via: PostId | null;
}

/** What a group is about. */
export interface Subject {
  type: NotificationType;
  post: PostId | null;
  kind: string | null;
}

export type NewMember = MemberKey & Member & Subject;

/** A reply, a quote or a mention is a group of its own, about the very post that caused it. */
const isOwnGroup = ({ post, via }: Pick<NewMember, "post" | "via">): boolean => via !== null && via === post;

export const isBareRepost = (member: NewMember): boolean => member.via !== null && !isOwnGroup(member);

export function topicOf(member: Subject & Pick<Member, "via">): string {
  const about = isOwnGroup(member) ? "post" : member.type;
  return [about, member.post, member.kind].filter((part) => part !== null).join(" ");
}

/** Whether a cause of this topic can come again once it is undone. One that is a post of its own cannot. */
export const canRepeat = (topic: string): boolean => !topic.startsWith("post ");

/** A member as it moves between databases. Those of one group come together, the earliest first. */
export interface MovedMember extends NewMember {
  /** It begins its group. */
  first: boolean;
  seen: boolean;
  read: boolean;
}

/** What one change of the log does to notifications. */
export type Effect = { position: number; timeMs: number } & (
  | { add: NewMember }
  | { remove: MemberKey }
  | { removeVia: PostId }
  /** This account's privacy has changed. */
  | { privacy: AccountKey }
  /** An import has stored members, which show once the lease's position has passed them. */
  | { imported: true }
);

/** A member is seen if its group's id is at most `id`, or its own position at most `latest`. */
export interface SeenMarks {
  id: number;
  latest: number;
}

export interface GroupState {
  /** The position of its first member, so the order of groups never changes. */
  id: number;
  /** The members up to this position were seen before they were put in it: they were imported, or have come back. */
  seenTo: number;
  read: boolean;
}

/** Whether the member at this position is seen. A group is seen if the latest of its members that shows is. */
export function isSeen({ id, seenTo, read }: GroupState, position: number, marks: SeenMarks): boolean {
  return read || id <= marks.id || position <= marks.latest || position <= seenTo;
}

export interface RecipientState {
  /** Every notification up to here has been recorded. */
  position: number;
  seen: SeenMarks;
  /** It rises whenever the recipient's groups change. */
  version: number;
}

/** What a recipient has seen, or which of its groups it has read. */
export type Mark = { recipient: AccountKey } & ({ seen: SeenMarks } | { read: readonly number[] });

/** A group without the actors that are avoided or erased. */
export interface GroupRow extends GroupState, Subject {
  /** The position of the last member to join. */
  latest: number;
  /**
   * The latest few of the members that are counted ahead of time, and all of those that cannot be: reposts that are
   * not open to everyone. The latest comes first.
   */
  members: Member[];
  /** How many more there are. */
  others: number;
}

export interface GroupQuery extends Range {
  /** Which of a group's positions the range is of. */
  by: "id" | "latest";
  /** Only the unread groups, and with no count of their `others`. */
  forBadge?: boolean;
}

export interface WebhookKey {
  recipient: AccountKey;
  position: number;
}

export interface ClaimedWebhook extends WebhookKey {
  group: number;
  /** This one included. */
  attempts: number;
}

/** With no `retryAtMs`, it leaves the outbox. */
export interface Attempt extends WebhookKey {
  retryAtMs?: number;
}

/** The webhooks that are waiting, shared by all workers. */
export interface Outbox {
  /** Notes how attempts ended, then takes up to `limit` that are due, and hides them from others until `untilMs`. */
  exchange(
    ended: readonly Attempt[],
    claim: { nowMs: number; untilMs: number; limit: number },
  ): Promise<ClaimedWebhook[]>;
  /** Makes due at once those put off until after a time, which only a wrong clock can have done. */
  recall(afterMs: number): Promise<void>;
  /** Removes some of those from before a time or past the newest `keep`, and gives how many. */
  shed(beforeMs: number, keep: number): Promise<number>;
  depth(): Promise<number>;
}

export interface NotificationStore {
  readonly outbox: Outbox;
  /**
   * Applies the effects that are past the lease's position, and moves that to `upTo`, in one transaction.
   * Gives false, and does nothing, if another holder has the lease.
   */
  record(holder: string, effects: readonly Effect[], upTo: number, webhooks: boolean): Promise<boolean>;
  standing(recipient: AccountKey): Promise<RecipientState>;
  /** `avoided` is how many mutes and blocks the recipient has, which decides how it is cheapest to leave them out. */
  groups(recipient: AccountKey, avoided: number, query: GroupQuery): Promise<GroupRow[]>;
  /** Undefined once it has been undone. */
  member(delivery: ClaimedWebhook): Promise<Member | undefined>;
  /** Notes that a webhook will not be sent. If that is because its cause was undone, a repeat is announced after all. */
  withhold(delivery: WebhookKey): Promise<void>;
  /** Those of these groups that exist and are unread. */
  unread(recipient: AccountKey, groups: readonly number[]): Promise<number[]>;
  /** In one transaction. Marks only ever rise. */
  mark(marks: readonly Mark[]): Promise<void>;
  /** Removes some of the members from before one time, and of those undone before another. Gives whether there were any. */
  expire(beforeMs: number, undoneBeforeMs: number): Promise<boolean>;
  /** Removes some of what erased accounts received or caused, and gives whether there was any. */
  purge(accounts: readonly AccountKey[]): Promise<boolean>;
}
