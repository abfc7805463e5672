import type { Dialect, NewRows, Row, Statement, Step, Value } from "../sql/driver.js";
import { type Connection, isBulky } from "./connection.js";

/** COPY costs less for each row, but two more round trips. */
const COPY_FROM_ROWS = 200;

const COPY_ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A schema's name, which is quoted, may hold what looks like a parameter. */
const NAME_OR_PARAMETER = /"[^"]*"|\$(\d+)/g;

/** All but the large inserts go as one statement, since other writers wait through each round trip. */
export async function applySteps(
  connection: Connection,
  dialect: Dialect,
  steps: readonly Step[],
): Promise<void> {
  const statements: Statement[] = [];
  let bulky = false;
  for (const step of steps) {
    if ("sql" in step) {
      statements.push(step);
      // An insert's plan is the same however many rows there are.
      bulky ||= isBulky(step.parameters);
    } else if (step.rows.length >= COPY_FROM_ROWS) {
      const sql = `copy ${dialect.table(step.table)} (${step.columns.join(", ")}) from stdin`;
      await connection.copy(sql, step.rows.map(copyLine).join(""));
    } else if (step.rows.length > 0) statements.push(insertOf(dialect, step));
  }
  if (statements.length === 0) return;
  const { sql, parameters } = joined(statements);
  await connection.query(sql, parameters, bulky);
}

function joined(statements: readonly Statement[]): Statement {
  const parameters: Value[] = [];
  const texts = statements.map((statement) => {
    const offset = parameters.length;
    parameters.push(...statement.parameters);
    return statement.sql.replace(NAME_OR_PARAMETER, (text, number) =>
      number ? `$${offset + Number(number)}` : text,
    );
  });
  const last = texts.pop() as string;
  const earlier = texts.map((text, at) => `step${at} as (${text})`).join(", ");
  return { sql: earlier ? `with ${earlier} ${last}` : last, parameters };
}

/** The text is the same for any number of rows, so it is prepared once. */
function insertOf(dialect: Dialect, { table, columns, rows }: NewRows): Statement {
  const [name, names] = [dialect.table(table), columns.join(", ")];
  const records = rows.map((row) => {
    const record: Record<string, Value> = {};
    for (const [at, column] of columns.entries())
      if (row[at] !== null) record[column] = jsonField(row[at] as Value);
    return record;
  });
  return {
    sql: `insert into ${name} (${names}) select ${names} from json_populate_recordset(null::${name}, $1)`,
    parameters: [JSON.stringify(records)],
  };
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

function jsonField(value: Value): Value {
  if (typeof value === "string") return value.toWellFormed();
  return typeof value === "bigint" ? String(value) : value;
}
