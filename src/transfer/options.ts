import { z } from "zod";
import { refuse } from "../model/errors.js";
import { parse } from "../model/parse.js";
import type { ImportCounts } from "../model/records.js";
import type { Fields } from "../model/signature.js";
import { readCell, readValue } from "./cells.js";
import { type ColumnName, type ColumnPlan, MOST_COLUMNS, type ReadingOptions } from "./columns.js";
import { type Field, IMPORT_KINDS, type ImportKind, ROW_KINDS, type RowKind } from "./kinds.js";
import { prefixed, shown } from "./problems.js";
import { DATE_ORDERS } from "./times.js";

export interface ImportProgress extends ImportCounts {
  /** Of the input as it is stored, gzipped or not. */
  bytesRead: number;
}

export interface ImportOptions extends ReadingOptions {
  /** Called after each commit, so its last call has the counts even if the import then fails. */
  onProgress?(progress: ImportProgress): void;
  /** Told of columns that are ignored, and of how a file with no header is read. */
  onNotice?(notice: string): void;
  signal?: AbortSignal;
}

const columnName = z.custom<ColumnName>(
  (name) =>
    typeof name === "string" || (Number.isInteger(name) && Number(name) >= 0 && Number(name) <= MOST_COLUMNS),
  `must be a heading, or a number from 1 to ${MOST_COLUMNS}`,
);
const callback = z.custom((value) => typeof value === "function", "must be a function");

export const signalField = z.instanceof(AbortSignal, { error: "must be an AbortSignal" });

const optionsSchema = z
  .strictObject({
    columns: z.record(z.string(), columnName),
    ignore: z.array(columnName),
    set: z.record(
      z.string(),
      z.union([z.string(), z.number(), z.boolean()], { error: "must be a string, a number or a boolean" }),
    ),
    header: z.boolean(),
    escapes: z.boolean(),
    dateOrder: z.enum(DATE_ORDERS),
    dryRun: z.boolean(),
    onProgress: callback,
    onNotice: callback,
    signal: signalField,
  })
  .partial();

function fieldOf({ fields }: RowKind, name: string, flag: string): Field {
  if (Object.hasOwn(fields, name)) return fields[name] as Field;
  return refuse(`${flag}: there is no field ${shown(name)}. There are: ${Object.keys(fields).join(", ")}`);
}

function readSet(kind: RowKind, { set = {}, columns = {}, dateOrder }: ReadingOptions): Fields {
  const entries = Object.entries(set).map(([name, value]) => {
    const field = fieldOf(kind, name, "--set");
    if (columns[name]) refuse(`--set and --columns both give the ${name}. Leave one out.`);
    try {
      const given =
        field.type === "json" && typeof value === "string"
          ? readCell(field, value)
          : readValue(field, value, dateOrder);
      return [name, given ?? refuse("is empty")];
    } catch (error) {
      throw prefixed(error, `--set: ${name}`);
    }
  });
  return Object.fromEntries(entries);
}

/** Checks the options. An export has no `ColumnPlan`, as there is only one way to read it. */
export function readingOf(name: ImportKind, options: ImportOptions): ColumnPlan | undefined {
  if (!IMPORT_KINDS.includes(name)) refuse(`kind must be one of ${IMPORT_KINDS.join(", ")}`);
  parse(optionsSchema, options, "options");
  const { columns = {}, ignore = [], set = {}, header, escapes, dateOrder, onNotice = () => {} } = options;
  if (name === "all") {
    const told =
      Object.keys({ ...columns, ...ignore, ...set }).length > 0 ||
      (header ?? escapes ?? dateOrder) !== undefined;
    return told ? refuse("An export is read as it is, and takes no --columns or other such flag") : undefined;
  }
  const kind: RowKind = ROW_KINDS[name];
  if (header === false && Object.values(columns).some((column) => column && typeof column === "string")) {
    refuse("With --no-header, --columns takes numbers from 1");
  }
  for (const [field, column] of Object.entries(columns)) {
    if (fieldOf(kind, field, "--columns").required && column === "" && !(field in set)) {
      refuse(
        `--columns: the ${field} cannot be left unset. To give one for all rows, use --set ${field}=NAME`,
      );
    }
  }
  return {
    kind,
    choices: columns,
    ignore,
    set: readSet(kind, options),
    header,
    escapes,
    dateOrder,
    onNotice,
  };
}
