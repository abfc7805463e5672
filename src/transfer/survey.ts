import { FanlineError } from "../model/errors.js";
import { normalize } from "./arrange.js";
import {
  checkColumnCount,
  columnsFlag,
  type Fields,
  flagName,
  type Located,
  namesRequiredField,
  type Reading,
  type Sheet,
  titleOf,
} from "./columns.js";
import { explainDoubts, isDoubtful, openFields, type Spare } from "./doubts.js";
import { locate, problemAt, refuse, shown } from "./problems.js";
import { Profile } from "./profile.js";
import { readRecords } from "./read-records.js";

/** How one column of the file is read. */
export type Finding = { heading: string; title: string } & (
  | { field: string }
  | { field: null; spare?: Spare; doubtful?: boolean }
);

export interface Survey {
  rows: number;
  findings: Finding[];
  /** The fields in which 0 stands for no post, as far as the file shows. */
  zeroIsNone: string[];
  /** Why the file is not to be imported, though each of its rows can be read. */
  objection: FanlineError | undefined;
}

interface Watched {
  /** The first that had the column. */
  sheet: Sheet;
  at: number;
  field?: string;
  profile?: Profile;
}

export const POINTERS = ["replyTo", "repostOf", "quoteOf"];

/** Follows the values of every column that would be ignored. */
class ColumnWatch {
  private readonly watched = new Map<string | number, Watched>();
  private readonly profiles = new WeakMap<Sheet, [at: number, profile: Profile][]>();

  constructor(private readonly reading: Reading) {}

  add(record: Fields, values: readonly unknown[], sheet: Sheet): void {
    const profiles = this.profiles.get(sheet) ?? this.meet(sheet);
    if (profiles.length === 0) return;
    const known = record.externalId ?? record.id;
    // Where no column is known to be the id, the first spare one may be.
    const guessed = known === undefined ? profiles[0]?.[0] : undefined;
    const own = record.kind === "post" ? (known ?? values[guessed as number]) : undefined;
    const id = typeof own === "string" || typeof own === "number" ? String(own) : undefined;
    for (const [at, profile] of profiles) profile.add(values[at], at === guessed ? undefined : id);
  }

  judge(rows: number): Pick<Survey, "findings" | "objection"> {
    const watched = [...this.watched.values()];
    const given = new Set(watched.flatMap(({ field }) => field ?? []));
    const open = openFields(given, this.reading);
    const doubts: Spare[] = [];
    const spares = watched.map((column) => this.spareOf(column, rows));
    const points =
      POINTERS.some((field) => given.has(field)) || spares.some((spare) => spare?.contents.includes("ids"));
    // Without their ids, the posts that other rows point at could not be found.
    const key =
      points && !given.has("externalId") && open.some(([name]) => name === "id")
        ? watched.findIndex(({ sheet, at, profile }) => sheet.headings[at] && profile?.isKey(rows))
        : -1;
    spares[key]?.contents.splice(0, Infinity, "keys");
    const findings = watched.map(({ sheet, at, field }, index): Finding => {
      const names = { heading: sheet.headings[at] as string, title: titleOf(sheet, at) };
      const spare = spares[index];
      const doubtful = spare !== undefined && isDoubtful(spare, open);
      if (doubtful) doubts.push(spare);
      return field && !doubtful ? { ...names, field } : { ...names, field: null, spare, doubtful };
    });
    // A table's header shows this at once, but any line of JSON may lack a key.
    const [absent, chosen] =
      Object.entries(this.reading.choices).find(([name, key]) => key !== "" && !given.has(name)) ?? [];
    if (absent && rows > 0)
      refuse(`--columns: no line has the key ${shown(String(chosen))}, for the ${absent}`);
    const objection =
      doubts.length > 0 ? new FanlineError("invalid_input", explainDoubts(doubts, open)) : undefined;
    return { findings, objection };
  }

  private spareOf({ sheet, at, profile }: Watched, rows: number): Spare | undefined {
    if (!profile) return undefined;
    const [heading, { kind }] = [sheet.headings[at] as string, this.reading];
    const weighs = heading === "" && kind.edgeList === true;
    const synonym = namesRequiredField(heading, kind);
    return {
      title: titleOf(sheet, at),
      name: flagName(sheet, at),
      asField: (field) => columnsFlag(sheet, [field], [at]),
      contents: profile.contents({ heading, rows, first: at === 0, weighs, synonym }),
      examples: [...profile.distinct],
    };
  }

  private meet(sheet: Sheet): [number, Profile][] {
    const profiles = sheet.headings.flatMap((heading, at): [number, Profile][] => {
      const key = sheet.form === "keys" ? heading : at;
      const column = this.watched.get(key) ?? { sheet, at };
      checkColumnCount(this.watched.set(key, column).size);
      const field = sheet.columns.find((each) => each.at === at)?.name;
      column.field ??= field;
      if (field || sheet.dismissed.includes(at)) return [];
      column.profile ??= new Profile();
      return [[at, column.profile]];
    });
    this.profiles.set(sheet, profiles);
    return profiles;
  }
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

  objection(): FanlineError | undefined {
    if (!this.timed || this.firstUntimed === undefined) return undefined;
    return problemAt(
      this.firstUntimed,
      "createdAt is empty, though other rows have a time, so this may be a draft. Take out such rows, or give each its time.",
    );
  }
}

/**
 * Reads the whole input and stores nothing, since the value that shows what a column means may be its last. It fails
 * at the first row that cannot be read.
 */
export async function survey(
  pieces: AsyncIterable<Buffer>,
  reading: Reading,
  onRow?: (row: Located) => void,
): Promise<Survey> {
  const [columns, posts] = [new ColumnWatch(reading), new PostWatch()];
  let rows = 0;
  for await (const block of await readRecords(pieces, { ...reading, watch: columns.add.bind(columns) })) {
    for (const row of block) {
      rows++;
      if (row.record.kind === "post") posts.add(row);
      try {
        onRow?.(row);
        normalize(row.record, POINTERS);
      } catch (error) {
        throw locate(error, row.line);
      }
    }
  }
  const { findings, objection } = columns.judge(rows);
  return { rows, findings, zeroIsNone: posts.zeroIsNone(), objection: objection ?? posts.objection() };
}
