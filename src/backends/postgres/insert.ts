import type { Row, Value } from "../sql/driver.js";
import type { Connection } from "./connection.js";

/** COPY costs less for each row, but one more round trip. */
const COPY_FROM_ROWS = 200;

const COPY_ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export async function insertRows(
  connection: Connection,
  table: string,
  columns: readonly string[],
  rows: readonly Row[],
): Promise<void> {
  const names = columns.join(", ");
  if (rows.length >= COPY_FROM_ROWS) {
    return connection.copy(`copy ${table} (${names}) from stdin`, rows.map(copyLine).join(""));
  }
  // The text is the same for any number of rows, so it is prepared once.
  const records = rows.map((row) =>
    Object.fromEntries(columns.map((name, at) => [name, jsonField(row[at])])),
  );
  await connection.query(
    `insert into ${table} (${names}) select ${names} from json_populate_recordset(null::${table}, $1)`,
    [JSON.stringify(records)],
  );
}

function copyLine(row: Row): string {
  let line = copyField(row[0] as Value);
  for (let at = 1; at < row.length; at++) line += `\t${copyField(row[at] as Value)}`;
  return `${line}\n`;
}

function copyField(value: Value): string {
  if (typeof value !== "string") return value === null ? "\\N" : String(value);
  return value.replace(/[\\\n\r\t]/g, (character) => COPY_ESCAPES[character] as string);
}

function jsonField(value: Value | undefined): Value | undefined {
  if (typeof value === "string") return value.toWellFormed();
  return typeof value === "bigint" ? String(value) : value;
}
