// Puts members into groups. Those of one topic share a group until it is seen, and then a new one begins.

import type { PostId } from "../../../model/post-id.js";
import {
  causeOf,
  type GroupName,
  GUARD,
  isSeen,
  type MovedMember,
  type NewMember,
  type NotificationTransaction,
  type PlacedMember,
  type SeenMarks,
  type StoredGroup,
} from "../../../ports/notification-store.js";
import { guardOf } from "./guards.js";
import { isBareRepost } from "./topics.js";

/** `first` is set only by an import, and `group` only for a member that goes back to where it was. */
interface Joining extends NewMember, Partial<Pick<MovedMember, "first" | "seen" | "read">> {
  guard: number;
  group?: number;
}

const nameOf = ({ recipient, topic, group }: Joining): GroupName => [recipient, topic, group ?? null];
const keyOf = ([recipient, topic, id]: GroupName): string => `${recipient} ${id ?? topic}`;

/** Leaves out those that are there already, and those from or to an erased account. */
async function screen(transaction: NotificationTransaction, given: readonly NewMember[]): Promise<Joining[]> {
  const accounts = await transaction.accounts([
    ...new Set(given.flatMap(({ actor, recipient }) => [actor, recipient])),
  ]);
  const privacy = new Map(accounts.filter(({ erased }) => !erased).map((row) => [row.key, row.private]));
  const visibilities = await transaction.visibilities(
    given.filter(isBareRepost).map(({ via }) => via as PostId),
  );
  const taken = new Set((await transaction.notified(given)).map(causeOf));
  return given.flatMap((member) => {
    const isPrivate = privacy.get(member.actor);
    if (isPrivate === undefined || !privacy.has(member.recipient) || taken.has(causeOf(member))) return [];
    taken.add(causeOf(member));
    const visibility = visibilities.get(member.via as PostId) ?? "public";
    return { ...member, guard: isBareRepost(member) ? guardOf(visibility, isPrivate) : GUARD.none };
  });
}

function takes(group: StoredGroup, member: Joining, marks: SeenMarks): boolean {
  if (member.group !== undefined) return true;
  // An imported member joins only if that keeps both its own and the group's seen and read state as they were.
  if (member.first !== undefined)
    return !member.first && member.read === group.read && (!member.seen || group.seenTo === group.latest);
  // A group is closed once its first member is seen. One that was imported can be later than what is being recorded.
  return !isSeen(group, group.id, marks) && group.latest < member.position;
}

async function loadGroups(
  transaction: NotificationTransaction,
  members: readonly Joining[],
): Promise<Map<string, StoredGroup>> {
  const names = new Map(members.map(nameOf).map((name) => [keyOf(name), name]));
  const groups = new Map<string, StoredGroup>();
  for (const [name, found] of await transaction.groups([...names.values()])) {
    // A group may be found both by topic and by id. Both keys must share one object, or changes would be lost.
    const byId = keyOf([found.recipient, "", found.id]);
    const group = groups.get(byId) ?? found;
    groups.set(byId, group).set(keyOf(name), group);
  }
  return groups;
}

/** An action that is undone and redone sends no second webhook. If it had been seen, it rejoins its old group. */
export async function addMembers(
  transaction: NotificationTransaction,
  given: readonly NewMember[],
  webhooks: boolean,
): Promise<void> {
  const screened = given.length === 0 ? [] : await screen(transaction, given);
  if (screened.length === 0) return;
  const undone = new Map((await transaction.takeUndone(screened)).map((one) => [causeOf(one), one]));
  const members = screened.map((member): Joining => {
    const before = undone.get(causeOf(member));
    return before?.seen ? { ...member, ...before } : member;
  });
  const marks = await transaction.touch(members.map(({ recipient }) => recipient));
  const groups = await loadGroups(transaction, members);
  const changed = new Set<StoredGroup>();
  const placed = members.map((member): PlacedMember => {
    const { recipient, position } = member;
    const [key, before] = [keyOf(nameOf(member)), undone.get(causeOf(member))];
    let group = groups.get(key);
    if (!group || !takes(group, member, marks.get(recipient) as SeenMarks)) {
      const [id, read] = [member.group ?? position, member.read ?? false];
      group = { recipient, id, latest: 0, seenTo: 0, read, added: 0, founder: member };
      groups.set(key, group);
    }
    group.latest = Math.max(group.latest, position);
    if (member.seen) group.seenTo = Math.max(group.seenTo, position);
    if (member.guard === GUARD.none) group.added++;
    changed.add(group);
    return {
      ...member,
      group: group.id,
      announced: webhooks && !before,
      replaces: before?.seen ? undefined : before?.position,
    };
  });
  await transaction.save(changed, placed);
}
