import type { PostId } from "../../../model/post-id.js";
import type { Visibility } from "../../../model/types.js";
import {
  type GroupName,
  type MemberKey,
  NOTIFICATIONS_LEASE,
  type NotificationTransaction,
  type PlacedMember,
  type StoredGroup,
} from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session } from "../driver.js";
import { Selector } from "../select.js";
import { ACCOUNTS } from "../tables.js";
import { MemberEditor } from "./remove.js";
import { encodeCauses, lockLease, tablesOf, touchRecipients } from "./tables.js";
import { rememberUndone, takeUndone } from "./undone.js";

/** Those of these causes that are members already. */
export async function notified(
  session: Session,
  dialect: Dialect,
  causes: readonly MemberKey[],
): Promise<MemberKey[]> {
  if (causes.length === 0) return [];
  const rows = await session.query(
    `select a, r, t from ${rowsOf(dialect, "$1", { a: "bigint", r: "bigint", t: "text" })} as wanted
     where (select 1 from ${tablesOf(dialect).members} where actor = a and recipient = r and topic = t) = 1`,
    [encodeCauses(causes)],
  );
  return rows.map(([a, r, t]) => ({ actor: Number(a), recipient: Number(r), topic: t as string }));
}

async function findGroups(
  session: Session,
  dialect: Dialect,
  names: readonly GroupName[],
): Promise<[GroupName, StoredGroup][]> {
  const { groups } = tablesOf(dialect);
  const rows = await session.query(
    `select r, t, g, (select id || ' ' || latest || ' ' || seen_to || ' ' || is_read from ${groups}
       where recipient = r and id = coalesce(g, (select max(id) from ${groups} where topic = t and recipient = r)))
     from ${rowsOf(dialect, "$1", { r: "bigint", t: "text", g: "bigint" })} as wanted`,
    [encodeRows([...names])],
  );
  return rows.flatMap(([owner, topic, named, text]): [GroupName, StoredGroup][] => {
    if (text === null) return [];
    const [id = 0, latest = 0, seenTo = 0, read] = String(text).split(" ").map(Number);
    const recipient = Number(owner);
    const name: GroupName = [recipient, topic as string, named === null ? null : Number(named)];
    return [[name, { recipient, id, latest, seenTo, read: read === 1, added: 0 }]];
  });
}

async function save(
  session: Session,
  dialect: Dialect,
  groups: Iterable<StoredGroup>,
  members: readonly PlacedMember[],
): Promise<void> {
  const [created, grown, placed, announced, moved]: [Row[], Row[], Row[], Row[], Row[]] = [
    [],
    [],
    [],
    [],
    [],
  ];
  for (const { recipient, id, latest, seenTo, added, read, founder } of groups) {
    const row = [recipient, id, latest, seenTo, added];
    if (founder)
      created.push([...row, Number(read), founder.topic, founder.type, founder.post, founder.kind]);
    else grown.push(row);
  }
  for (const member of members) {
    const { position, recipient, group, timeMs, replaces } = member;
    placed.push([position, recipient, group, timeMs, member.guard, member.actor, member.topic, member.via]);
    if (member.announced) announced.push([position, recipient, group, timeMs, timeMs, 0]);
    if (replaces !== undefined) moved.push([recipient, replaces, position, group]);
  }
  /** `sql` joins its table to these rows of numbers, which it knows as `given`. */
  async function update(sql: (given: string) => string, columns: string[], rows: Row[]): Promise<void> {
    const types = Object.fromEntries(columns.map((name) => [name, "bigint"] as const));
    if (rows.length > 0)
      await session.query(sql(`${rowsOf(dialect, "$1", types)} as given`), [encodeRows(rows)]);
  }
  const tables = tablesOf(dialect);
  const common = ["position", "recipient", "group_id", "time_ms"];
  const ofGroup = ["recipient", "id", "latest", "seen_to", "counted", "is_read"];
  await session.insert("notification_groups", [...ofGroup, "topic", "type", "post_id", "kind"], created);
  await update(
    (given) => `update ${tables.groups} set latest = position, seen_to = seen, counted = counted + added
      from ${given} where recipient = owner and id = group_id`,
    ["owner", "group_id", "position", "seen", "added"],
    grown,
  );
  await session.insert("notification_members", [...common, "guard", "actor", "topic", "via"], placed);
  await session.insert("webhooks", [...common, "due_ms", "attempts"], announced);
  await update(
    (given) => `update ${tables.webhooks} set position = becomes, group_id = new_group
      from ${given} where position = was and recipient = owner`,
    ["owner", "was", "becomes", "new_group"],
    moved,
  );
}

export async function beginNotifications(
  session: Session,
  dialect: Dialect,
): Promise<NotificationTransaction> {
  const editor = new MemberEditor(session, dialect);
  return {
    lease: await lockLease(session, dialect),
    async advance(position) {
      await session.query(
        `update ${dialect.table("leases")} set position = $1 where name = '${NOTIFICATIONS_LEASE}'`,
        [position],
      );
    },
    accounts: (keys) => new Selector(session, dialect).whereIn(ACCOUNTS, "id", keys),
    async visibilities(posts) {
      const sql = `select id, coalesce(visibility, 'public') from ${dialect.table("posts")}
        where ${dialect.inList("id", "$1", "bigint")}`;
      return new Map(
        posts.length > 0 ? await session.query<[PostId, Visibility]>(sql, [dialect.list(posts)]) : [],
      );
    },
    notified: (causes) => notified(session, dialect, causes),
    remove: async (causes, via) => [...(await editor.removeCauses(causes)), ...(await editor.removeVia(via))],
    remember: (undone, nowMs) => rememberUndone(session, undone, nowMs),
    takeUndone: (causes) => takeUndone(session, dialect, causes),
    reguard: (actors, from, to) => editor.reguard(actors, from, to),
    touch: (recipients) => touchRecipients(session, dialect, recipients),
    groups: (names) => findGroups(session, dialect, names),
    save: (groups, members) => save(session, dialect, groups, members),
  };
}

/** If no worker has ever run, there is no lease to lock. The one made here is free, and stands before every commit. */
export async function joinNotifications(
  session: Session,
  dialect: Dialect,
): Promise<NotificationTransaction> {
  await session.query(
    `insert into ${dialect.table("leases")} (name, holder, expires_ms, position)
     values ('${NOTIFICATIONS_LEASE}', '', 0, -1) on conflict do nothing`,
  );
  return beginNotifications(session, dialect);
}
