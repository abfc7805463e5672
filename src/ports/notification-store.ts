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

/** What one change of the log does to notifications. */
export type Effect = { position: number } & (
  | { add: NewMember }
  | { remove: MemberKey }
  | { removeVia: PostId }
  /** This account's privacy has changed. */
  | { privacy: AccountKey }
);

/** A group is seen if its id is at most `id`, or its latest position at most `latest`. */
export interface SeenMarks {
  id: number;
  latest: number;
}

export interface GroupState {
  /** The position of its first member, so the order of groups never changes. */
  id: number;
  /** The position of the last member to join. */
  latest: number;
  read: boolean;
}

export function isSeen({ id, latest, read }: GroupState, marks: SeenMarks): boolean {
  return read || id <= marks.id || latest <= marks.latest;
}

/** A group without the actors that are avoided or erased. */
export interface GroupRow extends GroupState, Subject {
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
  unreadOnly?: boolean;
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
  /** The position up to which every notification has been recorded, and what the recipient has seen. */
  standing(recipient: AccountKey): Promise<{ position: number; seen: SeenMarks }>;
  /** `avoided` is how many mutes and blocks the recipient has, which decides how it is cheapest to leave them out. */
  groups(recipient: AccountKey, avoided: number, query: GroupQuery): Promise<GroupRow[]>;
  /** Undefined once it has been undone. */
  member(delivery: ClaimedWebhook): Promise<Member | undefined>;
  /** Marks only ever rise. */
  markSeen(recipient: AccountKey, marks: SeenMarks): Promise<void>;
  markRead(recipient: AccountKey, groups: readonly number[]): Promise<void>;
  /** Removes some of the members from before a time, and gives whether there were any. */
  expire(beforeMs: number): Promise<boolean>;
  /** Removes some of what erased accounts received or caused, and gives whether there was any. */
  purge(accounts: readonly AccountKey[]): Promise<boolean>;
}
