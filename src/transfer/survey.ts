/**
 * The first reading of a file, which stores nothing. It reads every row, since the value that shows what a column
 * means may be its last. A row that cannot be read fails at once. What only the whole file shows becomes an objection,
 * so that a dry run can still show the columns beside it.
 */
import type { FanlineError } from "../model/errors.js";
import { normalize, POINTERS } from "./arrange.js";
import type { ColumnPlan, Located } from "./columns.js";
import type { SeenColumn } from "./doubts.js";
import { atLine, problemAt } from "./problems.js";
import { readRecords } from "./read-records.js";
import { ColumnWatch } from "./spare-columns.js";

export interface Survey {
  rows: number;
  columns: SeenColumn[];
  /** The fields in which 0 stands for no post, as far as the file shows. */
  zeroIsNone: string[];
  /** Why the file is not to be imported, though each of its rows can be read. */
  objection?: FanlineError;
}

/** Follows what only all the posts together show. */
class PostWatch {
  private readonly pointers = POINTERS.map((field) => ({ field, zero: false, empty: false }));
  private hasPostZero = false;
  private timed = false;
  private firstUntimed: number | undefined;

  add({ line, record }: Located): void {
    if (record.createdAt !== undefined) this.timed = true;
    else if (!record.deleted) this.firstUntimed ??= line;
    this.hasPostZero ||= (record.externalId ?? record.id) === "0";
    for (const pointer of this.pointers) {
      pointer.zero ||= record[pointer.field] === "0";
      pointer.empty ||= record[pointer.field] === undefined;
    }
  }

  /** A column that is never empty must have some other way to say none. */
  zeroIsNone(): string[] {
    return this.pointers
      .filter(({ zero, empty }) => zero && !empty && !this.hasPostZero)
      .map(({ field }) => field);
  }

  objection(columns: readonly SeenColumn[]): FanlineError | undefined {
    const published = columns.some(({ field, heading }) => field === "createdAt" && /publish/i.test(heading));
    if (this.firstUntimed === undefined || !(this.timed || published)) return undefined;
    return problemAt(
      this.firstUntimed,
      `createdAt is empty, ${this.timed ? "though other rows have a time" : "in a column of when posts were published"}, so this may be a draft. Take out such rows, or give each its time.`,
    );
  }
}

/** With no `reading`, the input is an export, whose rows are only counted. */
export async function survey(
  pieces: AsyncIterable<Buffer>,
  reading: ColumnPlan | undefined,
  onRow?: (row: Located) => void,
): Promise<Survey> {
  const [watch, posts] = [reading && new ColumnWatch(reading), new PostWatch()];
  let rows = 0;
  for await (const block of await readRecords(pieces, reading && { ...reading, watch })) {
    for (const row of block) {
      rows++;
      if (reading && row.record.kind === "post") posts.add(row);
      atLine(row.line, () => {
        onRow?.(row);
        if (reading) normalize(row.record, POINTERS);
      });
    }
  }
  const { columns = [], objection = posts.objection(columns) } = watch?.judge(rows) ?? {};
  return { rows, columns, zeroIsNone: posts.zeroIsNone(), objection };
}
