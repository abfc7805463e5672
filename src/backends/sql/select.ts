import type { Range } from "../../ports/store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session, type Value } from "./driver.js";
import { columnsOf, type Table } from "./tables.js";

/** Reads whole rows of the tables in tables.ts, which are called `stored` in a condition. */
export class Selector {
  constructor(
    readonly session: Pick<Session, "query">,
    readonly dialect: Dialect,
  ) {}

  where<Stored>(table: Table<Stored>, condition: string, parameters: readonly Value[]): Promise<Stored[]> {
    return this.select(table, "", condition, parameters);
  }

  async whereIn<Stored>(
    table: Table<Stored>,
    column: string,
    values: readonly (string | number | bigint)[],
  ): Promise<Stored[]> {
    if (values.length === 0) return [];
    const type = typeof values[0] === "string" ? "text" : "bigint";
    return this.where(table, this.dialect.inList(column, "$1", type), [this.dialect.list(values)]);
  }

  /** The rows whose columns equal any of these tuples. */
  async matching<Stored>(
    table: Table<Stored>,
    columns: Record<string, "bigint" | "text">,
    tuples: readonly Row[],
  ): Promise<Stored[]> {
    if (tuples.length === 0) return [];
    const equal = Object.keys(columns).map((name) => `stored.${name} = wanted.${name}`);
    // "cross join" makes SQLite walk the tuples and probe the table, never the reverse.
    const wanted = `${rowsOf(this.dialect, "$1", columns)} as wanted cross join`;
    return this.select(table, wanted, equal.join(" and "), [encodeRows(tuples)]);
  }

  private async select<Stored>(
    table: Table<Stored>,
    join: string,
    condition: string,
    parameters: readonly Value[],
  ): Promise<Stored[]> {
    const columns = columnsOf(table).map((name) => `stored.${name}`);
    const sql = `select ${columns.join(", ")} from ${join} ${this.dialect.table(table.name)} as stored where ${condition}`;
    return (await this.session.query(sql, parameters)).map(table.fromRow);
  }
}

/** A condition on `since`, with its order and limit, and its parameters, which are the first three. */
export function inRange({ after, upTo, order, limit }: Range): [sql: string, parameters: Value[]] {
  // With the limit in sight and no statistics yet, Postgres would sort the whole list for each page.
  const limited = "limit (select cast($3 as integer))";
  return [
    `since > $1 and since <= $2 order by since ${order === "latest" ? "desc" : "asc"} ${limited}`,
    [after, upTo, limit],
  ];
}
