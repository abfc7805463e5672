import type { Engine } from "../engine/engine.js";
import { APPLICATION } from "../model/principal.js";
import type { Fields } from "../model/signature.js";
import type { Statement } from "../model/sqlite.js";
import type { Located } from "./columns.js";
import { problemAt, shown } from "./problems.js";
import { openScratch } from "./scratch.js";

/** The post that a row points at. Fanline's ids are not told from an application's by their looks, but by looking. */
export interface Pointer {
  field: string;
  name: string;
  author: string | undefined;
}

interface Ready {
  line: number;
  record: string;
  field: string;
  name: string;
  author: string;
  isId: number | null;
}

// `names.line` and `waiting.after` are set where the post that is named is itself waiting.
const SCHEMA = `
  create table names (name text, author text, isId integer, line integer, primary key (name, author)) without rowid;
  create table waiting (
    line integer primary key, record text, field text, name text, author text, rival text, isId integer, after integer
  )`;

const UNKNOWN = "author is null and not exists (select 1 from names where names.name = waiting.name)";

const RESOLVE = `
  update waiting set
    author = (select min(author) from names where names.name = waiting.name),
    rival = (select max(author) from names where names.name = waiting.name)
  where author is null;
  update waiting set rival = null where rival = author;
  update waiting set isId = names.isId, after = names.line from names
  where names.name = waiting.name and names.author = waiting.author;
  create index children on waiting (after) where rival is null`;

const PARENTS_FIRST = `
  with recursive ready (line) as (
    select line from waiting where after is null and author is not null and rival is null
    union all
    select waiting.line from ready join waiting on waiting.after = ready.line and rival is null
    order by 1
  )`;

function addNames(add: Statement, { id, externalId, author }: Fields, line: number | null): void {
  if (typeof author !== "string") return;
  if (typeof externalId === "string") add.run(externalId, author, 0, line);
  if (typeof id === "string") add.run(id, author, 1, line);
}

/**
 * Holds the rows that point at a post until the whole file has been seen. So a parent may come after its reply, and
 * an id that two authors use is noticed before any row has been put under the wrong one.
 */
export class WaitingRows {
  private readonly database = openScratch(SCHEMA);
  private readonly addName = this.database.prepare("insert or ignore into names values (?, ?, ?, ?)");
  private readonly addRow = this.database.prepare(
    "insert into waiting (line, record, field, name, author) values (?, ?, ?, ?, ?)",
  );
  private count = 0;

  /** Makes a post known by its names. `line` is given if the post is waiting. */
  remember(post: Fields, line: number | null): void {
    addNames(this.addName, post, line);
  }

  hold({ line, record }: Located, { field, name, author }: Pointer): void {
    // SQLite would be given only what comes before a NUL, which may name another post.
    if (`${name}${author}`.includes("\0")) throw problemAt(line, `${field} must not hold control characters`);
    this.addRow.run(line, JSON.stringify(record), field, name, author ?? null);
    this.count++;
  }

  /** Gives every row whose post can be found, and then fails if there are others. */
  async *release(engine: Pick<Engine, "exportRecords">, signal?: AbortSignal): AsyncGenerator<Located> {
    if (this.count === 0) return;
    if (this.database.prepare(`select 1 from waiting where ${UNKNOWN}`).get()) {
      await this.rememberStored(engine, signal);
    }
    this.database.exec(RESOLVE);
    const ready = this.database.prepare(
      `${PARENTS_FIRST} select * from ready cross join waiting using (line)`,
    );
    for (const { line, record, field, name, author, isId } of ready.iterate() as Iterable<Ready>) {
      this.count--;
      const ref = isId ? name : { author, externalId: name };
      yield { line, record: { ...JSON.parse(record), [field]: ref }, size: record.length };
    }
    if (this.count > 0) throw this.firstProblem();
  }

  close(): void {
    this.database.close();
  }

  /** One pass, since the database finds an `externalId` only under its author. */
  private async rememberStored(engine: Pick<Engine, "exportRecords">, signal?: AbortSignal): Promise<void> {
    this.database.exec(`create table wanted (name text primary key) without rowid;
        insert or ignore into wanted select name from waiting where ${UNKNOWN}`);
    const addIfWanted = this.database.prepare(
      "insert or ignore into names select name, author, isId, line from (select ? as name, ? as author, ? as isId, ? as line) join wanted using (name)",
    );
    for await (const records of engine.exportRecords(APPLICATION)) {
      signal?.throwIfAborted();
      // An export's reactions come after its last post.
      if (records.some((record) => "reaction" in record)) return;
      for (const record of records) if (record.kind === "post") addNames(addIfWanted, record, null);
    }
  }

  private firstProblem(): Error {
    const { line, field, name, author, rival } = this.database
      .prepare(
        `${PARENTS_FIRST} select * from waiting where line not in ready
        order by author is not null and rival is null, line limit 1`,
      )
      .get() as Ready & { rival: string | null };
    const fix = `Name its author in a ${field === "post" ? "postAuthor" : "parentAuthor"} column.`;
    const absent = /^(?:0|-1)$/.test(name)
      ? "If it means none, leave those cells empty."
      : "Import that post first, as a row with deleted=true if it is gone.";
    const cause = rival
      ? `is the id of a post by ${shown(author)} and of one by ${shown(rival)}. ${fix}`
      : author
        ? "leads to posts that point at each other in a circle."
        : `is not the id of a post in this file or in Fanline. ${absent}`;
    const left = this.count === 1 ? "This row is" : `${this.count} rows are`;
    return problemAt(line, `${field} ${shown(name)} ${cause} ${left} left out; the others are imported.`);
  }
}
