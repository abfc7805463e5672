/** A list in one parameter is passed through `Dialect.list` or `encodeRows` first. */
export type Value = string | number | bigint | null;

/** Rows are arrays. An integer comes back as a bigint if its column is 64 bits wide, and else as either. */
export type Row = Value[];

export interface Statement {
  sql: string;
  parameters: readonly Value[];
}

/** `table` is not qualified. */
export interface NewRows {
  table: string;
  columns: readonly string[];
  rows: readonly Row[];
}

/** An insert, update or delete that gives nothing back. */
export type Step = Statement | NewRows;

/** Parameters are written `$1`, `$2`. An outage rejects with `unavailable`. */
export interface Session {
  query<Result extends Row = Row>(sql: string, parameters?: readonly Value[]): Promise<Result[]>;
  /** Adds new rows, by the fastest way that the database has. `table` is not qualified. */
  insert(table: string, columns: readonly string[], rows: readonly Row[]): Promise<void>;
  /** Takes the steps in any order, or all at once, so none may depend on another or touch a row that another does. */
  apply(steps: readonly Step[]): Promise<void>;
}

/** The few things that the databases spell differently. Everything else is written once. */
export interface Dialect {
  readonly name: "sqlite" | "postgres";
  /** A table's name as a query must spell it. */
  table(name: string): string;
  /** A condition: the integer or text `column` is in the list held by `parameter`. */
  inList(column: string, parameter: string, type: "bigint" | "text"): string;
  list(values: readonly (string | number | bigint)[]): string;
  /** A table with one column, `value`: each element of the JSON array in `parameter`. */
  each(parameter: string): string;
  /** Ends a select, and keeps other writers from its rows until commit. */
  readonly forUpdate: string;
  /** The database's clock. */
  readonly nowMs: string;
  /** Text, selected from the log table, that changes if the database may have lost commits. */
  readonly incarnation: string;
  /** Selects `post_id`: the `$3` highest below `$2` among the entries of the sources listed in `$1`. */
  readonly newestEntries: string;
  /** Selects `post_id, arrival`: the `$4` earliest with an arrival in (`$2`, `$3`] for the sources in `$1`. */
  readonly arrivingEntries: string;
}

export type Lifetime = "brief" | "long";

/** Outside a transaction, `query` is for reads alone. */
export interface Driver extends Pick<Session, "query"> {
  readonly dialect: Dialect;
  /** Where connections are pooled: the same, on those kept for the catch-up's reads and the committer's transactions. */
  readonly reserved?: Driver;
  /** Resolves once the commit is on disk. */
  transaction<Result>(work: (session: Session) => Promise<Result>): Promise<Result>;
  /** A read-only view of one moment, which holds up no writer. It must be closed: a brief one, within seconds. */
  snapshot(lifetime: Lifetime): Promise<Pick<Session, "query"> & { close(): Promise<void> }>;
  /** Brings the schema up to date, safely when several processes start at once. See `pendingMigrations`. */
  migrate(migrations: readonly ((dialect: Dialect) => string[])[]): Promise<{ from: number; to: number }>;
  close(): Promise<void>;
}

/** One statement that writes, as a transaction of its own. */
export const execute = (driver: Driver, sql: string, parameters: Value[]): Promise<Row[]> =>
  driver.transaction((session) => session.query(sql, parameters));

const isBigint = (value: Value): boolean => typeof value === "bigint";
const encodeValue = (value: Value): Value => (isBigint(value) ? String(value) : value);

/** Rows for `Dialect.each`. Bigints travel as strings, which a cast turns back without loss. */
export function encodeRows(rows: readonly (readonly Value[])[]): string {
  return JSON.stringify(rows.map((row) => (row.some(isBigint) ? row.map(encodeValue) : row)));
}

/** A subquery over rows from `encodeRows`, with these columns. */
export function rowsOf(
  dialect: Dialect,
  parameter: string,
  columns: Record<string, "bigint" | "text">,
): string {
  const selected = Object.entries(columns).map(
    ([name, type], at) => `cast(value ->> ${at} as ${type}) as ${name}`,
  );
  return `(select ${selected.join(", ")} from ${dialect.each(parameter)})`;
}
