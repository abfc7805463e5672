import type { AccountKey, Position } from "../model/change.js";
import type { NotificationType } from "../model/notifications.js";
import type { PostId } from "../model/post-id.js";
import type { LinkKind } from "../model/relations.js";
import type { Visibility } from "../model/types.js";
import type { AccountRow, Range } from "./rows.js";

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
  position: Position;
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

/** A member as it moves between databases. Those of one group come together, the earliest first. */
export interface MovedMember extends NewMember {
  /** It begins its group. */
  first: boolean;
  seen: boolean;
  read: boolean;
}

/** A member is seen if its group's id is at most `id`, or its own position at most `latest`. */
export interface SeenMarks {
  id: number;
  latest: Position;
}

export interface GroupState {
  /** The position of its first member, so the order of groups never changes. */
  id: number;
  /** The members up to this position were seen before they were put in it: they were imported, or have come back. */
  seenTo: Position;
  read: boolean;
}

/** Whether the member at this position is seen. A group is seen if the latest of its members that shows is. */
export function isSeen({ id, seenTo, read }: GroupState, position: Position, marks: SeenMarks): boolean {
  return read || id <= marks.id || position <= marks.latest || position <= seenTo;
}

export interface RecipientState {
  /** Every notification up to here has been recorded. */
  position: Position;
  seen: SeenMarks;
  /** It rises whenever the recipient's groups change. */
  version: number;
}

/** What a recipient has seen, or which of its groups it has read. */
export type Mark = { recipient: AccountKey } & ({ seen: SeenMarks } | { read: readonly number[] });

/** A group less the members that were sieved out. */
export interface GroupRow extends GroupState, Subject {
  /** The position of the last member to join. */
  latest: Position;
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

/** A member as it stood when it was taken back. */
export interface Undone extends MemberKey {
  group: number;
  position: Position;
  timeMs: number;
  seen: boolean;
  read: boolean;
}

/**
 * Why a bare repost may be hidden from its recipient. A member with no guard is counted when it is written, which is
 * what lets a huge group be read quickly. One with a guard is put to the rules at each read. The numbers are stored.
 */
export const GUARD = { none: 0, private_author: 1, followers_only: 2, feeds_only: 3 } as const;

/** Which members a query leaves out, besides those of erased accounts. The engine derives it from the rules. */
export interface Sieve {
  /** Those whose actor the recipient has a link of one of these kinds to. */
  links: readonly LinkKind[];
  /** How many such links it has, which decides the cheaper way to count. */
  linkCount: number;
  /** Those with one of these guards, unless the recipient follows their actor. */
  guardsForFollowers: readonly number[];
}

/** Names a group by its id or, with none, as the latest of its topic. */
export type GroupName = [recipient: AccountKey, topic: string, id: number | null];

export interface StoredGroup extends GroupState {
  recipient: AccountKey;
  latest: Position;
  /** How many members with no guard have joined since it was loaded. */
  added: number;
  /** Set if the group is new. */
  founder?: NewMember;
}

export interface PlacedMember extends NewMember {
  group: number;
  guard: number;
  /** Whether a webhook is to be sent. */
  announced: boolean;
  /** The position of an undone member whose webhook, if it is still waiting, is now this one's. */
  replaces: Position | undefined;
}

/** Keeps out whoever else changes members, groups or marks, until it commits. */
export interface NotificationTransaction {
  readonly lease: { holder: string; position: Position } | undefined;
  advance(position: Position): Promise<void>;
  accounts(keys: readonly AccountKey[]): Promise<AccountRow[]>;
  visibilities(posts: readonly PostId[]): Promise<Map<PostId, Visibility>>;
  /** Those of these causes that are members already. */
  notified(causes: readonly MemberKey[]): Promise<MemberKey[]>;
  /** Removes these members, and those that these posts caused. */
  remove(causes: readonly MemberKey[], via: readonly PostId[]): Promise<Undone[]>;
  remember(undone: readonly Undone[], nowMs: number): Promise<void>;
  /** Gives what is remembered of these causes, and forgets it. */
  takeUndone(causes: readonly MemberKey[]): Promise<Undone[]>;
  /** Gives these accounts' bare reposts that have the one guard the other. */
  reguard(actors: readonly AccountKey[], from: number, to: number): Promise<void>;
  /** Raises the versions of recipients whose groups are about to change, and gives their marks. */
  touch(recipients: readonly AccountKey[]): Promise<Map<AccountKey, SeenMarks>>;
  groups(names: readonly GroupName[]): Promise<[GroupName, StoredGroup][]>;
  save(groups: Iterable<StoredGroup>, members: readonly PlacedMember[]): Promise<void>;
}

export interface WebhookKey {
  recipient: AccountKey;
  position: Position;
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
  transaction<Result>(work: (transaction: NotificationTransaction) => Promise<Result>): Promise<Result>;
  standing(recipient: AccountKey): Promise<RecipientState>;
  groups(recipient: AccountKey, sieve: Sieve, query: GroupQuery): Promise<GroupRow[]>;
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
