import pg from "pg";
import type { Dialect } from "../sql/driver.js";
import { arrivingEntries, newestEntries } from "./entry-queries.js";

/**
 * Another server, or the same one restarted, has another start time. Crash recovery resets the statistics.
 * A restore makes the table anew or truncates it, and either gives it another file.
 */
const INCARNATION = `concat_ws('/',
  extract(epoch from pg_postmaster_start_time()),
  extract(epoch from pg_stat_get_bgwriter_stat_reset_time()),
  tableoid,
  pg_relation_filenode(tableoid))`;

export function postgresDialect(schema: string): Dialect {
  const qualifier = pg.escapeIdentifier(schema);
  const table = (name: string): string => `${qualifier}.${name}`;
  return {
    name: "postgres",
    table,
    inList: (column, parameter, type) => `${column} = any(${parameter}::${type}[])`,
    list: (values) => `{${values.map(arrayElement).join(",")}}`,
    // The limit cuts nothing. Without it the planner expects 100 rows, and scans a whole table to change one.
    each: (parameter) =>
      `(select value from jsonb_array_elements(${parameter}::jsonb) limit jsonb_array_length(${parameter}::jsonb)) element`,
    forUpdate: "for update",
    nowMs: "(extract(epoch from clock_timestamp()) * 1000)::bigint",
    incarnation: INCARNATION,
    newestEntries: newestEntries(table("entries")),
    arrivingEntries: arrivingEntries(table("entries")),
  };
}

function arrayElement(value: string | number | bigint): string {
  return typeof value === "string" ? `"${value.replace(/["\\]/g, "\\$&")}"` : String(value);
}
