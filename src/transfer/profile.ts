/**
 * Sums up a column's values in a fixed amount of memory, and says what they could be: flags, states, ids and so on.
 * Where the values bear several readings it gives them all, since a needless question costs one flag, and a wrong row
 * cannot be taken back.
 */

import { namesRequiredField } from "./columns.js";
import type { Content, RowKind } from "./kinds.js";
import { type Shape, shapeOf } from "./shapes.js";

/** The contents that could change what a row means. */
export const TELLING: readonly Content[] = [
  "flags",
  "codes",
  "states",
  "occasional times",
  "no times",
  "future times",
  "ids",
  "structures",
];

// Headings are tested in snake case. A count of 0 or 1 looks like a flag, and the names in a short file look like
// states. These three clear such a column if its values fit, so a name that is missing here costs only a flag.
const COUNT = new RegExp(
  [
    "^(?:n|num|number|total|count)_",
    "(?:(?<!ac)count|total|weight|score|rating)$",
    "(?:^|\\.)(?:likes|favou?rites|views|shares|retweets|reposts|reblogs|boosts|replies|comments|(?:up|down)?votes|points)$",
    "^(?:_?id|pk|index|unnamed:_0|__v|(?:lock_)?version)$",
  ].join("|"),
);
const UPDATE = /updat|modif|^last_?(?:seen|log|sign|activ|status|post)/;
const LABEL =
  /^(?:(?:user|author|account)[._])?(?:(?:display|full|first|last|user|screen|nick)?_?name|title|bio|description|notes?|remarks?|slug|lang|languages?|locale|location|city|country)$/;
// Values cannot tell an id in every row from a count, or say what an empty column is for. The heading's last word can.
const ID = /.[._](?:uu)?id$/;
const TIME = /(?:^|[._])(?:at|on|date|time)$|^date_/;

/** More different values than this are not a set of states, unless they are words and each comes often. */
const FEW = 12;
const FEW_WORDS = 30;
/** 1970, as a spreadsheet counts days. Every other way to write a time as a number gives a larger one. */
const SMALLEST_TIME = 25_569;

interface ColumnFacts {
  /** In snake case. */
  heading: string;
  /** Of the file, including those that lack the column. */
  rows: number;
  /** Whether it could be the rows' own numbers. */
  first: boolean;
  kind: RowKind;
  /** Whether it gives every row another name for a field, as `username` does beside `user_id`. */
  synonym: boolean;
}

/** Whether a value is made as the row's own id is. */
function isMadeLike(text: string, shape: Shape, id: string): boolean {
  if (shape === "token") return text.length === id.length;
  if (shape === "address") return id.includes("://");
  return shape === "word" && /\d/.test(text) && text.replace(/\d+/g, "") === id.replace(/\d+/g, "");
}

export class ColumnProfile {
  /** The first few. */
  readonly distinct = new Set<string>();
  private readonly shapes = new Map<Shape, number>();
  private readonly tomorrow = new Date(Date.now() + 86_400_000).toISOString();
  private filled = 0;
  private spaced = 0;
  private future = false;
  /** Whether any of the first few values came twice. */
  private repeats = false;
  private readonly numbers = {
    least: Infinity,
    most: -Infinity,
    leastAboveZero: Infinity,
    zeros: 0,
    rising: true,
  };
  /** How the values compare with the ids of their own rows. */
  private readonly ids = { known: false, least: Infinity, same: 0, later: 0, alike: 0 };

  add(value: unknown, id?: string): void {
    if (value === null || value === undefined) return;
    const text =
      typeof value === "object" ? (Object.keys(value).length > 0 ? "{…}" : "") : String(value).trim();
    const shape = shapeOf(text);
    if (id !== undefined) this.compare(text, shape, id);
    if (shape === "empty") return;
    this.filled++;
    this.shapes.set(shape, this.count(shape) + 1);
    if (this.distinct.size <= FEW_WORDS)
      this.repeats = this.distinct.add(text.slice(0, 100)).size < this.filled;
    if (shape === "integer") this.measure(Number(text));
    else if (shape === "decimal") this.measure(Number.parseFloat(text));
    else if (shape === "time") this.future ||= text > this.tomorrow && /^\d{4}/.test(text);
    else if (text.includes(" ")) this.spaced++;
  }

  count(...shapes: Shape[]): number {
    let sum = 0;
    for (const shape of shapes) sum += this.shapes.get(shape) ?? 0;
    return sum;
  }

  /** Whether it has values, and all are of these shapes. */
  holdsOnly(...shapes: Shape[]): boolean {
    return this.filled > 0 && this.count(...shapes) === this.filled;
  }

  /** Whether it could be the key of a table with so many rows. */
  isKey(rows: number): boolean {
    return this.count("integer", "token") === rows && !this.repeats;
  }

  /** More than one, where the values bear several readings. */
  contents(title: string, at: number, rows: number, kind: RowKind): Content[] {
    const { filled, ids } = this;
    const heading = title.replace(/[\s-]+|(?<=\p{Ll})(?=\p{Lu})/gu, "_").toLowerCase();
    const synonym = filled === rows && namesRequiredField(title, kind);
    const facts = { heading, rows, first: at === 0 && !title.includes("."), kind, synonym };
    if (filled === 0)
      return [kind.awaiting && TIME.test(heading) && !UPDATE.test(heading) ? "no times" : "nothing"];
    if (this.count("structure") * 2 >= filled) return ["structures"];
    if (ids.same === rows) return ["identifiers"];
    if (ID.test(heading) && this.namesOtherRows(facts)) return ["ids"];
    if (this.holdsOnly("integer", "decimal")) return this.numericContents(facts);
    if (this.count("flag") + this.numbers.zeros === filled) return ["flags"];
    if (this.count("time") > 0 && (this.count("time") + this.numbers.zeros) * 2 > filled) {
      if (UPDATE.test(heading)) return ["updates"];
      return [this.count("time") < rows ? "occasional times" : this.future ? "future times" : "times"];
    }
    if (this.holdsOnly("address")) return [ids.alike > 0 && filled < rows ? "ids" : "addresses"];
    const words = this.spaced * 2 > filled || this.count("prose") * 10 > filled ? "text" : "words";
    if (LABEL.test(heading) || synonym) return [words];
    if (ids.alike * 2 >= filled) return ["ids"];
    const { size } = this.distinct;
    if (size <= FEW && this.count("word", "flag") * 2 >= filled) return ["states"];
    if (size <= FEW_WORDS && filled >= size * 3) return ["states"];
    if (this.spaced === 0 && filled < rows) return ["ids"];
    return [this.holdsOnly("token") ? "identifiers" : words];
  }

  /** Of a column of ids. Nothing that an account points at changes what it is. */
  private namesOtherRows({ rows, first, kind, synonym }: ColumnFacts): boolean {
    const counts = this.holdsOnly("integer") && this.numbers.rising && rows > 2;
    const own = !this.ids.known && this.isKey(rows) && (first || counts);
    return !own && !synonym && kind.record !== "account";
  }

  private numericContents({ heading, rows, first, kind, synonym }: ColumnFacts): Content[] {
    const { filled, ids } = this;
    const { least, most, leastAboveZero, zeros, rising } = this.numbers;
    if (UPDATE.test(heading) && leastAboveZero >= SMALLEST_TIME) return ["updates"];
    if (COUNT.test(heading) || (synonym && zeros === 0 && most > 1)) return ["numbers"];
    // Counts do not leap from 0 to the hundreds, so there 0 stands for none.
    const gaps = filled < rows || (zeros > 0 && zeros < filled && leastAboveZero >= 100);
    const plain = least >= SMALLEST_TIME ? "large numbers" : "numbers";
    if (!this.holdsOnly("integer")) return [gaps && leastAboveZero >= 1e9 ? "occasional times" : plain];
    const weighs = kind.edgeList && !heading;
    if (!gaps && ((weighs && least >= 1) || (first && rising && (rows > 2 || least > 1 || !heading))))
      return [plain];
    const contents: Content[] = [];
    // A post points only at earlier ones, where a count soon passes the id of its row.
    if (gaps || (ids.later === 0 && most >= ids.least)) contents.push("ids");
    if (gaps && leastAboveZero >= 1e9 && leastAboveZero < Infinity) contents.push("occasional times");
    if (least >= 0 && most <= 1) contents.push("flags");
    else if (this.distinct.size <= FEW && (Math.max(most, -least) <= 9 || filled >= this.distinct.size * 3)) {
      contents.push("codes");
    }
    return contents.length > 0 ? contents : [plain];
  }

  private measure(number: number): void {
    const { numbers } = this;
    numbers.rising &&= number > numbers.most;
    numbers.least = Math.min(numbers.least, number);
    numbers.most = Math.max(numbers.most, number);
    if (number === 0) numbers.zeros++;
    else if (number > 0) numbers.leastAboveZero = Math.min(numbers.leastAboveZero, number);
  }

  private compare(text: string, shape: Shape, id: string): void {
    const { ids } = this;
    const serial = Number(id);
    ids.known = true;
    if (serial < ids.least) ids.least = serial;
    if (text === id || (shape === "integer" && Number(text) === serial)) ids.same++;
    if (shape === "integer" && Number(text) > serial) ids.later++;
    if (isMadeLike(text, shape, id)) ids.alike++;
  }
}
