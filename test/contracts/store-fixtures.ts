import { expect } from "vitest";
import type { Change, ChangeBody, Parent } from "../../src/model/change.js";
import { firstIdAt } from "../../src/model/post-id.js";
import { LINK, type LinkKind } from "../../src/model/relations.js";
import type { AccountRow, LinkRow, Range, ReactionRow, StoredPost } from "../../src/ports/rows.js";
import type { Store } from "../../src/ports/store.js";
import type { Delta, RowChange, WriteTransaction } from "../../src/ports/write-transaction.js";

/** Two stores on one empty database, as two processes would have. */
export interface Stores {
  store: Store;
  other: Store;
}

/** Far above 2^53, where neighbouring ids are the same double. */
export const BASE_ID = firstIdAt(Date.UTC(2030, 0, 1));

export const ALL: Range = { after: 0, upTo: Number.MAX_SAFE_INTEGER, order: "latest", limit: 100 };

export const AWKWARD_TEXT = [
  "NULL",
  "null",
  "\\N",
  "\\.",
  "a,b",
  "{x}",
  '"quoted"',
  "'; drop table posts; --",
  "back\\slash\\",
  "\\u0000",
  "$1 %_",
  "tab\tline\nreturn\r",
  " padded ",
  "007",
  "1e3",
  "ann",
  "Ann",
  "caf\u00e9",
  "cafe\u0301",
  "👩‍👩‍👧 עברית \u2028\ufeff",
];

export function account(key: number, fields: Partial<AccountRow> = {}): AccountRow {
  const flags = { private: false, privateSet: false, erased: false, pin: null, changed: 0, standing: 0 };
  return { key, name: `user${key}`, followers: 0, following: 0, posts: 0, data: null, ...flags, ...fields };
}

export const idAt = (offset: number): bigint => BASE_ID + BigInt(offset);

export function post(offset: number, author: number, fields: Partial<StoredPost> = {}): StoredPost {
  const unset = { type: null, thread: null, alias: null, digest: null, arrival: 0, changed: 0 };
  return { id: idAt(offset), author, feeds: [], visibility: "public", json: "{}", ...unset, ...fields };
}

/** The fields of a post that answers or repeats another. */
export function under(parent: StoredPost, as: Parent["as"], order: number): Pick<StoredPost, "thread"> {
  const { author, feeds, visibility } = parent;
  const id = String(parent.id);
  const originals = as === "reply" ? [] : [id];
  return {
    thread: { parent: { as, id, author }, audiences: [{ author, feeds, visibility }], originals, order },
  };
}

export function link(actor: number, target: number, since: number, kind: LinkKind = LINK.follow): LinkRow {
  return { actor, target, kind, since };
}

export function reaction(account: number, offset: number, kind: string, since: number): ReactionRow {
  return { account, post: idAt(offset), kind, author: 1, since };
}

export function expectSameRows(found: unknown[], wanted: unknown[]): void {
  expect(found).toHaveLength(wanted.length);
  expect(new Set(found)).toEqual(new Set(wanted));
}

export function removed<Row>(rows: Row[]): RowChange<Row>[] {
  return rows.map((before) => ({ before, after: undefined }));
}

export function added<Row>(rows: Row[]): RowChange<Row>[] {
  return rows.map((after) => ({ before: undefined, after }));
}

export function changed<Row>(before: Row, fields: Partial<Row>): RowChange<Row> {
  return { before, after: { ...before, ...fields } };
}

/** A change that is no job, and that carries any text. */
export function note(text: string): ChangeBody {
  return { kind: "reaction.created", id: String(BASE_ID), author: 1, account: 2, reaction: text };
}

type Rows = Partial<Omit<Delta, "changes" | "head">> & {
  bodies?: ChangeBody[];
  timeMs?: number;
  threshold?: number | null;
};

/** Saves rows with some changes, which take the next positions. */
export async function save(transaction: WriteTransaction, given: Rows): Promise<Change[]> {
  const { position, lastAccount } = transaction.head;
  const { bodies = [note("saved")], timeMs = 1_000, threshold = transaction.head.threshold, ...some } = given;
  const rows = {
    accounts: [],
    posts: [],
    links: [],
    reactions: [],
    tallies: [],
    reposts: [],
    strandings: [],
    erasures: [],
    notifications: [],
    erasedNames: [],
    mentions: [],
    ...some,
  };
  const changes = bodies.map((body, at) => ({ ...body, position: position + at + 1 }));
  const head = {
    position: position + changes.length,
    lastAccount: Math.max(lastAccount, ...rows.accounts.map(({ after }) => after?.key ?? 0)),
    timeMs,
    threshold,
    defaultPrivate: transaction.head.defaultPrivate,
  };
  await transaction.save({ ...rows, changes, head });
  return changes;
}

export function commit(store: Store, rows: Rows = {}): Promise<Change[]> {
  return store.write((transaction) => save(transaction, rows));
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, at) => at + 1);
}

/** A promise that a test settles by hand, to force an interleaving. */
export function gate(): { opened: Promise<void>; open(): void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
