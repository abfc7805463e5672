/**
 * The dumps of Postgres and MySQL escape with a backslash, where CSV uses quotes. The same bytes can be either, so a
 * file is read as a dump only if the caller says so, and is refused if it would make a difference.
 */
import type { Layout } from "./layout.js";
import type { Block } from "./lines.js";
import { problemAt } from "./problems.js";
import { type CsvDialect, ESCAPES_HINT, type Row } from "./rows.js";

const ESCAPED: Record<string, string> = {
  n: "\n",
  r: "\r",
  t: "\t",
  b: "\b",
  f: "\f",
  v: "\v",
  0: "\0",
  Z: "\x1a",
};

function unescaped(cell: string): string {
  return cell === "\\N"
    ? ""
    : cell.replace(/\\(.)/gs, (_, character: string) => ESCAPED[character] ?? character);
}

/** Splits the rows of a dump. Between tabs a quote is only text; between other delimiters it may enclose a value. */
export function* splitEscaped({ line, lines }: Block, { delimiter }: CsvDialect): Generator<Row, number> {
  const text = `${lines.join("\n")}\n`;
  let [taken, rowStart, cellStart, quoted] = [0, 0, 0, false];
  let cells: string[] = [];
  for (let at = 0; lines.length > 0 && at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"' && delimiter !== "\t" && text[cellStart] === '"') quoted = !quoted;
    else if (!quoted && (character === delimiter || character === "\n")) {
      const cell = text.slice(cellStart, at);
      cells.push(unescaped(delimiter === "\t" ? cell : cell.replace(/^"(.*)"$/s, "$1")));
      cellStart = at + 1;
      if (character !== "\n") continue;
      const raw = text.slice(rowStart, at);
      yield { line: line + taken, cells, raw };
      taken += raw.split("\n").length;
      [cells, rowStart] = [[], cellStart];
    }
  }
  return taken;
}

/** Notices a table that may be such a dump, where the caller has not said whether it is. */
export class BackslashWatch {
  /** The first line that would be read differently. */
  private differs: number | undefined;
  private quoted: number | undefined;
  private hasNull = false;
  /** Whether there is a backslash that no dump would hold. */
  private stray = false;

  constructor(private readonly layout: Layout) {}

  add({ line, raw, cells }: Row): void {
    const tabbed = this.layout.delimiter === "\t";
    if (tabbed && /(?:^|\t)"/.test(raw)) this.quoted ??= line;
    if (!raw.includes("\\")) return;
    this.hasNull ||= cells.includes("\\N");
    for (const { at } of this.layout.columns) {
      for (const [, character = ""] of cells[at] === "\\N" ? [] : (cells[at] ?? "").matchAll(/\\(.?)/gs)) {
        if (!(character in ESCAPED || "\\\n".includes(character))) this.stray = true;
        // Text in CSV often holds a backslash and an n, and a dump with commas never does.
        else if (tabbed || character === "\n" || this.hasNull) this.differs ??= line;
      }
    }
  }

  finish(): void {
    const line = this.differs ?? (this.hasNull ? this.quoted : undefined);
    if (line === undefined || this.stray) return;
    throw problemAt(
      line,
      `a backslash or a quote here can be read in two ways. ${ESCAPES_HINT}, and \\n becomes a line break. If backslashes are only text, add --no-escapes`,
    );
  }
}
