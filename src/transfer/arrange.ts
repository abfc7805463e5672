import type { Engine } from "../engine/engine.js";
import { refuse } from "../model/errors.js";
import { dataField, nameField } from "../model/fields.js";
import { parse } from "../model/parse.js";
import type { Fields } from "../model/signature.js";
import type { Located } from "./columns.js";
import { PostIdentities } from "./post-identity.js";
import { atLine } from "./problems.js";
import { type Pointer, WaitingRows } from "./waiting-rows.js";

/** The fields by which a post points at another. */
export const POINTERS = ["replyTo", "repostOf", "quoteOf"];

/** Undefined if there is none, or if it is an object that needs no looking up. */
function pointerIn(record: Fields, field: string, givenAuthor: unknown): Pointer | undefined {
  const value = record[field];
  const { author = givenAuthor, externalId } = (
    typeof value === "object" ? value : { externalId: value }
  ) as Fields;
  if (externalId === undefined) return undefined;
  return {
    field,
    name: parse(nameField, externalId, field),
    author: parse(nameField.optional(), author, `The author of ${field}`),
  };
}

/**
 * Gives a row's fields the form that the engine has for them, in place. `zeroIsNone` lists the fields in which 0
 * stands for no post.
 */
export function normalize(record: Fields, zeroIsNone: readonly string[]): void {
  if (record.pending !== undefined) {
    if (record.pending) record.kind = "request";
    delete record.pending;
  }
  if (record.kind === "reaction") record.reaction ??= "like";
  if (record.kind !== "post") return;
  for (const field of zeroIsNone) if (record[field] === "0") delete record[field];
  if (record.quoteOf !== undefined) {
    // A row with both is a repost of a post that quotes.
    record.repostOf ??= record.quoteOf;
    delete record.quoteOf;
  }
  if (record.repostOf !== undefined && record.text === "") delete record.text;
  if (record.visibility === "feeds" && !(record.feeds as unknown[] | undefined)?.length) {
    refuse('visibility "feeds" needs at least one account in feeds');
  }
  if (record.replyTo !== undefined && record.repostOf !== undefined) {
    refuse("a post has replyTo or repostOf, not both");
  }
}

/** Turns the rows of one file into the engine's records, in an order that it can take them in. */
export class Arranger {
  private readonly identities = new PostIdentities();
  private readonly waiting = new WaitingRows();

  constructor(
    private readonly zeroIsNone: readonly string[],
    private readonly onSkip: () => void,
  ) {}

  /** Undefined if the row is skipped, or has to wait for `rest`. */
  take(row: Located): Located | undefined {
    return atLine(row.line, () => {
      const { record } = row;
      normalize(record, this.zeroIsNone);
      if (record.kind === "post") return this.post(row);
      // It is not stored as undone, since another row may have made the same follow or reaction again.
      if (record.deleted) return void this.onSkip();
      if (record.deleted !== undefined) delete record.deleted;
      return record.kind === "reaction" ? this.reaction(row) : row;
    });
  }

  rest(engine: Pick<Engine, "exportRecords">, signal?: AbortSignal): AsyncIterable<Located> {
    return this.waiting.release(engine, signal);
  }

  close(): void {
    this.identities.close();
    this.waiting.close();
  }

  /** Changes the row in place, as copies of it would cost more than reading it did. */
  private post(row: Located): Located | undefined {
    const post = row.record;
    const { parentAuthor } = post;
    if (parentAuthor !== undefined) delete post.parentAuthor;
    const pointer = pointerIn(post, post.replyTo === undefined ? "repostOf" : "replyTo", parentAuthor);
    // Bounds the depth before anything walks it.
    if (pointer && post.data !== undefined) parse(dataField, post.data, "data");
    this.identities.identify(post, pointer);
    this.waiting.remember(post, pointer ? row.line : null);
    if (!pointer) return row;
    this.waiting.hold(row, pointer);
    return undefined;
  }

  private reaction(row: Located): Located | undefined {
    const pointer = pointerIn(row.record, "post", row.record.postAuthor);
    delete row.record.postAuthor;
    if (pointer && pointer.author === undefined) {
      this.waiting.hold(row, pointer);
      return undefined;
    }
    if (pointer) row.record.post = { author: pointer.author, externalId: pointer.name };
    return row;
  }
}
