import type { PostId } from "../../../model/post-id.js";
import { causeOf, isBareRepost, type MemberKey, type NewMember } from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session } from "../driver.js";
import { Selector } from "../select.js";
import { ACCOUNTS } from "../tables.js";
import { type Arrival, Grouping } from "./grouping.js";
import { encodeCauses, GUARD, tablesOf } from "./tables.js";
import { takeUndone } from "./undone.js";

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

/** Leaves out those that are there already, and those from or to an erased account. */
async function screen(session: Session, dialect: Dialect, given: readonly NewMember[]): Promise<Arrival[]> {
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
  const taken = new Set((await notified(session, dialect, given)).map(causeOf));
  return given.flatMap((member) => {
    const { actor, recipient, via } = member;
    if (!privacy.has(actor) || !privacy.has(recipient) || taken.has(causeOf(member))) return [];
    taken.add(causeOf(member));
    const guard = visibilities.get(via as PostId) ?? (privacy.get(actor) ? "privateAuthor" : "none");
    return { ...member, guard: GUARD[isBareRepost(member) ? guard : "none"] };
  });
}

/** A webhook that still waits for a member that was undone is now for its repeat. */
async function redirectWebhooks(session: Session, dialect: Dialect, moves: Row[]): Promise<void> {
  if (moves.length === 0) return;
  const columns = { owner: "bigint", was: "bigint", becomes: "bigint", new_group: "bigint" } as const;
  await session.query(
    `update ${tablesOf(dialect).webhooks} set position = becomes, group_id = new_group
     from ${rowsOf(dialect, "$1", columns)} as moved where position = was and recipient = owner`,
    [encodeRows(moves)],
  );
}

/**
 * Puts each member, in order, in its topic's open group or in a new one. The caller holds the lease's lock.
 * A repeat of what was undone raises no second webhook, and if the first was seen it goes back to where that was.
 */
export async function addMembers(
  session: Session,
  dialect: Dialect,
  given: readonly NewMember[],
  webhooks: boolean,
): Promise<void> {
  const screened = given.length === 0 ? [] : await screen(session, dialect, given);
  if (screened.length === 0) return;
  const undone = await takeUndone(session, dialect, screened);
  const members = screened.map((member): Arrival => {
    const before = undone.get(causeOf(member));
    return before?.seen ? { ...member, ...before } : member;
  });
  const grouping = await Grouping.load(session, dialect, members);
  const [rows, announced, moves]: [Row[], Row[], Row[]] = [[], [], []];
  for (const member of members) {
    const { position, recipient, timeMs } = member;
    const [group, before] = [grouping.place(member), undone.get(causeOf(member))];
    rows.push([position, recipient, group, timeMs, member.guard, member.actor, member.topic, member.via]);
    if (before && !before.seen) moves.push([recipient, before.position, position, group]);
    if (webhooks && !before) announced.push([position, recipient, group, timeMs, timeMs, 0]);
  }
  await grouping.save(session, dialect);
  const common = ["position", "recipient", "group_id", "time_ms"];
  await session.insert("notification_members", [...common, "guard", "actor", "topic", "via"], rows);
  await session.insert("webhooks", [...common, "due_ms", "attempts"], announced);
  await redirectWebhooks(session, dialect, moves);
}
