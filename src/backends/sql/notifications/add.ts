import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import {
  type GroupState,
  isSeen,
  type NewMember,
  type SeenMarks,
} from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session } from "../driver.js";
import { Selector } from "../select.js";
import { ACCOUNTS } from "../tables.js";
import { GUARD, lockRecipients, tablesOf } from "./tables.js";

type Guarded = NewMember & { guard: number };

/** A group that takes members. `first` is set if it is new. */
interface OpenGroup {
  recipient: AccountKey;
  id: number;
  latest: number;
  added: number;
  first?: NewMember;
}

const isBareRepost = ({ via, post }: NewMember): boolean => via !== null && via !== post;
const topicKey = (recipient: unknown, topic: unknown): string => `${recipient} ${topic}`;

/** Leaves out those that are there already, and those from or to an erased account. */
async function screen(session: Session, dialect: Dialect, given: readonly NewMember[]): Promise<Guarded[]> {
  const keys = new Set(given.flatMap(({ actor, recipient }) => [actor, recipient]));
  const accounts = await new Selector(session, dialect).whereIn(ACCOUNTS, "id", [...keys]);
  const privacy = new Map(accounts.filter(({ erased }) => !erased).map((row) => [row.key, row.private]));
  const reposts = given.filter(isBareRepost).map(({ via }) => via as PostId);
  const visibilities = new Map(
    reposts.length === 0
      ? []
      : await session.query<[PostId, "followers" | "feeds" | null]>(
          `select id, visibility from ${dialect.table("posts")} where ${dialect.inList("id", "$1", "bigint")}`,
          [dialect.list(reposts)],
        ),
  );
  const present = await session.query(
    `select a, r, t from ${rowsOf(dialect, "$1", { a: "bigint", r: "bigint", t: "text" })} as wanted
     where (select 1 from ${tablesOf(dialect).members} where actor = a and recipient = r and topic = t) = 1`,
    [encodeRows(given.map(({ actor, recipient, topic }) => [actor, recipient, topic]))],
  );
  const taken = new Set(present.map((row) => row.join(" ")));
  return given.flatMap((member) => {
    const { actor, recipient, topic, via } = member;
    const key = `${actor} ${recipient} ${topic}`;
    if (!privacy.has(actor) || !privacy.has(recipient) || taken.has(key)) return [];
    taken.add(key);
    const guard = visibilities.get(via as PostId) ?? (privacy.get(actor) ? "privateAuthor" : "none");
    return { ...member, guard: GUARD[isBareRepost(member) ? guard : "none"] };
  });
}

async function openGroups(
  session: Session,
  dialect: Dialect,
  members: Guarded[],
): Promise<Map<string, OpenGroup>> {
  const { groups } = tablesOf(dialect);
  const recipients = new Set(members.map(({ recipient }) => recipient));
  const marks = await lockRecipients(session, dialect, [...recipients]);
  const unmarked = [...recipients].filter((recipient) => !marks.has(recipient));
  await session.insert(
    "notification_marks",
    ["recipient", "seen_id", "seen_latest"],
    unmarked.map((key) => [key, 0, 0]),
  );

  const topics = new Map(
    members.map(({ recipient, topic }) => [topicKey(recipient, topic), [recipient, topic]]),
  );
  const rows = await session.query(
    `select r, t, (select id || ' ' || latest || ' ' || is_read from ${groups}
                   where recipient = r and id = (select max(id) from ${groups} where topic = t and recipient = r))
     from ${rowsOf(dialect, "$1", { r: "bigint", t: "text" })} as wanted`,
    [encodeRows([...topics.values()])],
  );
  const open = new Map<string, OpenGroup>();
  for (const [key, topic, text] of rows) {
    if (text === null) continue;
    const [id, latest, read] = String(text).split(" ").map(Number) as [number, number, number];
    const [recipient, state]: [AccountKey, GroupState] = [Number(key), { id, latest, read: read === 1 }];
    if (!isSeen(state, marks.get(recipient) as SeenMarks))
      open.set(topicKey(key, topic), { recipient, id, latest, added: 0 });
  }
  return open;
}

async function saveGroups(session: Session, dialect: Dialect, groups: OpenGroup[]): Promise<void> {
  const [created, grown]: [Row[], Row[]] = [[], []];
  for (const { recipient, id, latest, added, first } of groups) {
    if (first)
      created.push([recipient, id, latest, added, first.topic, first.type, first.post, first.kind, 0]);
    else grown.push([recipient, id, latest, added]);
  }
  const columns = ["recipient", "id", "latest", "counted", "topic", "type", "post_id", "kind", "is_read"];
  await session.insert("notification_groups", columns, created);
  if (grown.length === 0) return;
  await session.query(
    `update ${tablesOf(dialect).groups} set latest = position, counted = counted + added
     from ${rowsOf(dialect, "$1", { owner: "bigint", group_id: "bigint", position: "bigint", added: "bigint" })} as grown
     where recipient = owner and id = group_id`,
    [encodeRows(grown)],
  );
}

/** Puts each member, in order, in its topic's open group or in a new one. The caller holds the lease's lock. */
export async function addMembers(
  session: Session,
  dialect: Dialect,
  given: readonly NewMember[],
  webhooks: boolean,
): Promise<void> {
  const members = given.length === 0 ? [] : await screen(session, dialect, given);
  if (members.length === 0) return;
  const open = await openGroups(session, dialect, members);
  const rows = members.map((member): Row => {
    const { recipient, topic, position, guard } = member;
    const group = open.get(topicKey(recipient, topic)) ?? {
      recipient,
      id: position,
      latest: 0,
      added: 0,
      first: member,
    };
    open.set(topicKey(recipient, topic), group);
    group.latest = position;
    if (guard === GUARD.none) group.added++;
    return [position, recipient, group.id, member.timeMs, guard, member.actor, topic, member.via];
  });
  await saveGroups(session, dialect, [...open.values()]);
  const common = ["position", "recipient", "group_id", "time_ms"];
  await session.insert("notification_members", [...common, "guard", "actor", "topic", "via"], rows);
  if (!webhooks) return;
  const waiting = rows.map((row): Row => [...row.slice(0, 4), row[3] as number, 0]);
  await session.insert("webhooks", [...common, "due_ms", "attempts"], waiting);
}
