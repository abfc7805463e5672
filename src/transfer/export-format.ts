import { refuse } from "../model/errors.js";
import type { Fields } from "../model/signature.js";
import type { Located } from "./columns.js";
import { readJsonLines } from "./json-lines.js";
import type { Block } from "./lines.js";
import { problemAt } from "./problems.js";

export const HEADER = { kind: "header", format: "fanline", version: 2 } as const;

/** Each version only adds to the one before. */
const READ_VERSIONS: unknown[] = [1, HEADER.version];

export const NOT_AN_EXPORT =
  "this is not the start of a Fanline export. For other files, name the kind of their rows, such as follows or posts.";

/** Its absence shows that an export was cut off, even exactly between two lines. */
export function closingLine(records: number): Fields {
  return { kind: "end", records };
}

export async function* readExport(blocks: AsyncIterable<Block>): AsyncGenerator<Iterable<Located>> {
  /** Since the header. Undefined outside an export. */
  let records: number | undefined;
  let lastLine = 1;

  yield* readJsonLines(blocks, (object, line) => {
    lastLine = line;
    if (records === undefined) {
      if (object.kind !== HEADER.kind || object.format !== HEADER.format) refuse(NOT_AN_EXPORT);
      if (!READ_VERSIONS.includes(object.version)) {
        refuse(
          `this Fanline reads exports up to version ${HEADER.version}, and this is another. Upgrade Fanline.`,
        );
      }
      records = 0;
    } else if (object.kind === "end") {
      if (object.records !== records) {
        refuse(`this line counts other than the ${records} records above it. Export it again.`);
      }
      records = undefined;
    } else {
      records++;
      return object;
    }
    return undefined;
  });
  if (records !== undefined)
    throw problemAt(lastLine, "the export is cut off after this line. Get a whole copy and import it again.");
}
