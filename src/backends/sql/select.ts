import type { Range } from "../../ports/rows.js";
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

  /** The rows whose columns equal any of these tuples, which are called `wanted` in a further condition. */
  async matching<Stored>(
    table: Table<Stored>,
    columns: Record<string, "bigint" | "text">,
    tuples: readonly Row[],
    [condition, ...parameters]: [condition: string, ...fromSecond: Value[]] = ["true"],
  ): Promise<Stored[]> {
    if (tuples.length === 0) return [];
    const equal = Object.keys(columns).map((name) => `stored.${name} = wanted.${name}`);
    // "cross join" makes SQLite walk the tuples and probe the table, never the reverse.
    const wanted = `${rowsOf(this.dialect, "$1", columns)} as wanted cross join`;
    return this.select(table, wanted, [...equal, condition].join(" and "), [
      encodeRows(tuples),
      ...parameters,
    ]);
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

/** With the limit in sight and no statistics yet, Postgres would sort a whole list and leave its index. */
export const limitOf = (parameter: string): string => `limit (select cast(${parameter} as integer))`;

/**
 * A condition on `since`, with its order and limit, and its parameters, which are the first three. `within` is a
 * column that comes before `since` in the index to use, with the parameter that it equals. Written as part of the
 * range and the order, it keeps the planner off an index that lacks it.
 */
export function inRange(
  { after, upTo, order, limit }: Range,
  within?: [column: string, parameter: string],
): [sql: string, parameters: Value[]] {
  const direction = order === "latest" ? "desc" : "asc";
  const [key, value, first] = within
    ? [`${within[0]}, `, `${within[1]}, `, `${within[0]} ${direction}, `]
    : ["", "", ""];
  const range = `(${key}since) > (${value}$1) and (${key}since) <= (${value}$2)`;
  return [`${range} order by ${first}since ${direction} ${limitOf("$3")}`, [after, upTo, limit]];
}
