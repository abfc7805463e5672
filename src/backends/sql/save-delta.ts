import { isJob, laneOf, ownerOf } from "../../model/change.js";
import { carriersOf, type StoredPost } from "../../ports/rows.js";
import type { Delta, RowChange } from "../../ports/write-transaction.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session } from "./driver.js";
import { saveErasures } from "./erasures.js";
import { appendCommit } from "./log.js";
import { ACCOUNTS, columnsOf, LINKS, POSTS, REACTIONS, TALLIES, type Table } from "./tables.js";

type Writable<Stored> = Omit<Table<Stored>, "fromRow">;

const ENTRIES: Writable<Row> = {
  name: "entries",
  key: { source: "bigint", post_id: "bigint" },
  changing: {},
  fixed: ["arrival"],
  toRow: (row) => row,
};

/** Most updates of an account are of these alone, and then its name's index and its data are left untouched. */
const ACCOUNT_COUNTS: typeof ACCOUNTS = {
  ...ACCOUNTS,
  changing: { followers: "bigint", following: "bigint", posts: "bigint" },
};

async function saveRows<Stored>(
  session: Session,
  dialect: Dialect,
  table: Writable<Stored>,
  changes: readonly RowChange<Stored>[],
): Promise<void> {
  const { key, changing, toRow } = table;
  const keyNames = Object.keys(key);
  const width = keyNames.length + Object.keys(changing).length;
  const [added, updated, removed]: [Row[], Row[], Row[]] = [[], [], []];
  for (const { before, after } of changes) {
    if (before && after) updated.push(toRow(after).slice(0, width));
    else if (after) added.push(toRow(after));
    else if (before) removed.push(toRow(before).slice(0, keyNames.length));
  }
  const name = dialect.table(table.name);
  if (removed.length > 0) {
    const sql = `delete from ${name} where (${keyNames.join(", ")}) in ${rowsOf(dialect, "$1", key)}`;
    await session.query(sql, [encodeRows(removed)]);
  }
  // Before the inserts, since an erasure frees a name that a new row may take.
  if (updated.length > 0) {
    const assignments = Object.keys(changing).map((column) => `${column} = given.${column}`);
    const matches = keyNames.map((column) => `stored.${column} = given.${column}`);
    await session.query(
      `update ${name} as stored set ${assignments.join(", ")}
       from ${rowsOf(dialect, "$1", { ...key, ...changing })} as given where ${matches.join(" and ")}`,
      [encodeRows(updated)],
    );
  }
  if (added.length > 0) await session.insert(table.name, columnsOf(table), added);
}

function onlyCounted({ before, after }: Delta["accounts"][number]): boolean {
  if (!before || !after) return false;
  return (
    before.name === after.name &&
    before.data === after.data &&
    before.private === after.private &&
    before.privateSet === after.privateSet &&
    before.pin === after.pin &&
    before.changed === after.changed
  );
}

function entryChanges(posts: Delta["posts"]): RowChange<Row>[] {
  const changes: RowChange<Row>[] = [];
  for (const { before, after } of posts) {
    const { id, arrival } = (after ?? before) as StoredPost;
    const [had, has] = [before?.json ? carriersOf(before) : [], after?.json ? carriersOf(after) : []];
    for (const source of had)
      if (!has.includes(source)) changes.push({ before: [source, id, arrival], after: undefined });
    for (const source of has)
      if (!had.includes(source)) changes.push({ before: undefined, after: [source, id, arrival] });
  }
  return changes;
}

/** `keepJobs` is whether any process uses a shared cache, whatever this one does. */
export async function saveDelta(
  session: Session,
  dialect: Dialect,
  delta: Delta,
  keepJobs: boolean,
): Promise<void> {
  const { head, changes, accounts } = delta;
  await saveRows(session, dialect, ACCOUNT_COUNTS, accounts.filter(onlyCounted));
  await saveRows(
    session,
    dialect,
    ACCOUNTS,
    accounts.filter((change) => !onlyCounted(change)),
  );
  await saveRows(session, dialect, LINKS, delta.links);
  await saveRows(session, dialect, POSTS, delta.posts);
  await saveRows(session, dialect, ENTRIES, entryChanges(delta.posts));
  await saveRows(session, dialect, REACTIONS, delta.reactions);
  await saveRows(session, dialect, TALLIES, delta.tallies);
  if (delta.mentions.length > 0) await session.insert("mentions", ["account", "post_id"], delta.mentions);
  await saveErasures(session, dialect, delta);
  const jobs = keepJobs ? changes.filter(isJob) : [];
  if (jobs.length > 0) {
    await session.insert(
      "jobs",
      ["position", "lane", "owner", "time_ms", "body"],
      jobs.map((job) => [job.position, laneOf(job), ownerOf(job), head.timeMs, JSON.stringify(job)]),
    );
  }
  await appendCommit(session, dialect, head, changes);
}
