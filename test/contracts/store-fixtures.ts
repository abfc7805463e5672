import type { Change, ChangeBody } from "../../src/model/change.js";
import { firstIdAt } from "../../src/model/post-id.js";
import type {
  AccountRow,
  Delta,
  RowChange,
  Store,
  StoredPost,
  WriteTransaction,
} from "../../src/ports/store.js";

/** Two stores on one empty database, as two processes would have. */
export interface Stores {
  store: Store;
  other: Store;
}

/** Far above 2^53, where neighbouring ids are the same double. */
export const BASE_ID = firstIdAt(Date.UTC(2030, 0, 1));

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
  return { key, name: `user${key}`, followers: 0, following: 0, posts: 0, data: null, ...fields };
}

export function post(offset: number, author: number, fields: Partial<StoredPost> = {}): StoredPost {
  const id = BASE_ID + BigInt(offset);
  return { id, author, feeds: [], type: null, arrival: 0, json: "{}", alias: null, digest: null, ...fields };
}

export function added<Row>(rows: Row[]): RowChange<Row>[] {
  return rows.map((after) => ({ before: undefined, after }));
}

export function changed<Row>(before: Row, fields: Partial<Row>): RowChange<Row> {
  return { before, after: { ...before, ...fields } };
}

export function note(text: string): ChangeBody {
  return { kind: "account.updated", account: text };
}

type Rows = Partial<Pick<Delta, "accounts" | "posts" | "follows">> & {
  bodies?: ChangeBody[];
  timeMs?: number;
};

/** Saves rows with some changes, which take the next positions. */
export async function save(transaction: WriteTransaction, rows: Rows): Promise<Change[]> {
  const { accounts = [], posts = [], follows = [], bodies = [note("saved")], timeMs = 1_000 } = rows;
  const { position, lastAccount } = transaction.head;
  const changes = bodies.map((body, at) => ({ ...body, position: position + at + 1 }));
  const head = {
    position: position + changes.length,
    lastAccount: Math.max(lastAccount, ...accounts.map(({ after }) => after.key)),
    timeMs,
  };
  await transaction.save({ accounts, posts, follows, changes, head });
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
