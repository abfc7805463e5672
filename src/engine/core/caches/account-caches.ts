import pLimit from "p-limit";
import { type AccountKey, isJob, type Position, readersOf } from "../../../model/change.js";
import { toUtf8, type Utf8 } from "../../../model/utf8.js";
import type { AccountRow } from "../../../ports/rows.js";
import type { ReaderRelations } from "../../../ports/store.js";
import { viewCache } from "../log/view.js";
import { Generations } from "./generations.js";
import { cachedRows, ROW_BYTES, RowCache } from "./row-cache.js";

/** The part of an account that a post does not change. */
export interface ProfileRow {
  /** The account's id, as a JSON string. */
  idJson: string;
  private: boolean;
  changed: Position;
  /** Its field of a page's `authors`, for those who may look into it and for those who may not. */
  open: Utf8;
  closed: Utf8;
}

const NAME_ERASURE_BYTES = 80;
/** So that a cold start cannot swamp the store. */
const CONCURRENT_RELATION_LOADS = 8;

/** An account as users see it. Unless it is `open` to them, that is only its id and whether it is private. */
export function profileJson(
  { name, private: isPrivate, data }: AccountRow,
  open: boolean,
  counts = "",
): string {
  const dataField = open && data && data !== "null" ? `,"data":${data}` : "";
  return `{"id":${JSON.stringify(name)}${open ? counts : ""},"private":${isPrivate}${dataField}}`;
}

function toProfile(row: AccountRow): ProfileRow {
  const idJson = JSON.stringify(row.name);
  const field = (open: boolean): Utf8 => toUtf8(`${idJson}:${profileJson(row, open)}`);
  return { idJson, private: row.private, changed: row.changed, open: field(true), closed: field(false) };
}

export const profilesIn = cachedRows<AccountKey, ProfileRow>(
  "profiles",
  ({ idJson, open, closed }) => ROW_BYTES + idJson.length + open.length + closed.length,
  async (keys, { store }) => (await store.accounts.byKey(keys)).map((row) => [row.key, toProfile(row)]),
  (change) => {
    if (change.kind === "imported") return change.accounts ? "all" : [];
    return change.kind === "account.updated" || change.kind === "account.erased"
      ? [change.account]
      : undefined;
  },
);

/** For readers that have no inbox to keep them with. */
export const relationsIn = viewCache(({ store, budgets }) => {
  const fewAtOnce = pLimit(CONCURRENT_RELATION_LOADS);
  return new RowCache<AccountKey, ReaderRelations>({
    table: new Generations(budgets.relations, ({ sources }) => ROW_BYTES + sources.byteLength),
    load: async (readers) =>
      new Map(await fewAtOnce.map(readers, async (key) => [key, await store.accounts.sources(key)] as const)),
    outdatedBy: (change) => (isJob(change) ? readersOf(change) : undefined),
  });
});

/** When the account's name was last erased, before it was this account's. Only an import changes that. */
export const nameErasuresIn = cachedRows<AccountKey, { timeMs: number | undefined }>(
  "nameErasures",
  () => NAME_ERASURE_BYTES,
  async (keys, { store }) => {
    const rows = await store.accounts.byKey(keys);
    const times = await store.erasures.timesOf(rows.map(({ name }) => name));
    // One that was erased meanwhile has lost its name, and no token is good for it.
    return rows.map(({ key, erased }, at) => [key, { timeMs: erased ? Infinity : times[at] }]);
  },
);
