import { isJob, laneOf, ownerOf } from "../../model/change.js";
import { carriersOf, type StoredPost } from "../../ports/rows.js";
import type { Delta, RowChange } from "../../ports/write-transaction.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session, type Step } from "./driver.js";
import { saveErasures } from "./erasures.js";
import { commitSteps, type LockedHead } from "./log.js";
import { ACCOUNTS, columnsOf, LINKS, POSTS, REACTIONS, REPOSTS, TALLIES, type Table } from "./tables.js";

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
  changing: { followers: "bigint", following: "bigint", posts: "bigint", standing: "bigint" },
};

function stepsFor<Stored>(
  dialect: Dialect,
  table: Writable<Stored>,
  changes: readonly RowChange<Stored>[],
): Step[] {
  if (changes.length === 0) return [];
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
  const steps: Step[] = [];
  if (removed.length > 0) {
    const sql = `delete from ${name} where (${keyNames.join(", ")}) in ${rowsOf(dialect, "$1", key)}`;
    steps.push({ sql, parameters: [encodeRows(removed)] });
  }
  if (updated.length > 0) {
    const assignments = Object.keys(changing).map((column) => `${column} = given.${column}`);
    const matches = keyNames.map((column) => `stored.${column} = given.${column}`);
    const sql = `update ${name} as stored set ${assignments.join(", ")}
      from ${rowsOf(dialect, "$1", { ...key, ...changing })} as given where ${matches.join(" and ")}`;
    steps.push({ sql, parameters: [encodeRows(updated)] });
  }
  if (added.length > 0) steps.push({ table: table.name, columns: columnsOf(table), rows: added });
  return steps;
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

function strandingSteps(dialect: Dialect, strandings: Delta["strandings"]): Step[] {
  const [table, given] = [dialect.table("strandings"), rowsOf(dialect, "$1", { post_id: "bigint" })];
  const step = (waiting: boolean, sql: string): Step[] => {
    const rows = strandings.filter((each) => each.waiting === waiting).map(({ post }) => [post]);
    return rows.length === 0 ? [] : [{ sql, parameters: [encodeRows(rows)] }];
  };
  return [
    ...step(true, `insert into ${table} select * from ${given} as given where true on conflict do nothing`),
    ...step(false, `delete from ${table} where post_id in ${given}`),
  ];
}

export async function saveDelta(
  session: Session,
  dialect: Dialect,
  locked: LockedHead,
  delta: Delta,
): Promise<void> {
  const { head, changes, accounts, posts, mentions } = delta;
  // Before the rest, since an erasure frees a name that a new row may take.
  const edited = accounts.filter((change) => change.before && !onlyCounted(change));
  await session.apply(stepsFor(dialect, ACCOUNTS, edited));
  await saveErasures(session, dialect, delta);

  // Jobs are kept if any process uses a shared cache, whatever this one does.
  const jobs = locked.epoch === null ? [] : changes.filter(isJob);
  const lastPost = posts.reduce(
    (last, { after }) => (after && after.id > last ? after.id : last),
    locked.lastPost,
  );
  await session.apply([
    ...stepsFor(dialect, ACCOUNT_COUNTS, accounts.filter(onlyCounted)),
    ...stepsFor(
      dialect,
      ACCOUNTS,
      accounts.filter(({ before }) => !before),
    ),
    ...stepsFor(dialect, LINKS, delta.links),
    ...stepsFor(dialect, POSTS, posts),
    ...stepsFor(dialect, ENTRIES, entryChanges(posts)),
    ...stepsFor(dialect, REACTIONS, delta.reactions),
    ...stepsFor(dialect, TALLIES, delta.tallies),
    ...stepsFor(dialect, REPOSTS, delta.reposts),
    ...strandingSteps(dialect, delta.strandings),
    { table: "mentions", columns: ["account", "post_id"], rows: mentions },
    {
      table: "jobs",
      columns: ["position", "lane", "owner", "time_ms", "body"],
      rows: jobs.map((job) => [job.position, laneOf(job), ownerOf(job), head.timeMs, JSON.stringify(job)]),
    },
    ...commitSteps(dialect, head, lastPost, changes),
  ]);
}
