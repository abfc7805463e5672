import { pause } from "../../../model/retry.js";
import type { ErasureRow } from "../../../ports/rows.js";
import type { Store } from "../../../ports/store.js";
import type { Background } from "../../core/background.js";
import type { Uses } from "../../core/services.js";
import { purgeTask } from "./purge.js";

const ACCOUNTS_PER_BATCH = 200;
/** Of each kind of row, over all the accounts of a batch. */
const ROWS_PER_BATCH = 200;
const NAMES_PER_BATCH = 1_000;
const POLL_MS = 500;
/** A purge rests this many times as long as it has worked, so that most reads and writes never meet it. */
const REST_FACTOR = 2;
const LONGEST_REST_MS = 1_000;

type PurgeServices = Uses<"store" | "notificationStore" | "committer">;

/** An erased name is kept only until every reader of the log has passed the erasure, or the log itself has. */
async function forgetAnnounced(store: Store): Promise<boolean> {
  if ((await store.erasures.list({ purged: true, limit: 1 })).length === 0) return false;
  const readers = [...(await store.leases.list("subscription:")), ...(await store.leases.list("relay"))];
  const read = Math.min(Number.MAX_SAFE_INTEGER, ...readers.map(({ position }) => position));
  return store.erasures.forget(read, NAMES_PER_BATCH);
}

async function purgeBatch(
  { store, notificationStore, committer }: PurgeServices,
  batch: ErasureRow[],
): Promise<void> {
  const { erasures } = store;
  const accounts = batch.map(({ account }) => account);
  const remains = await erasures.remains(accounts, ROWS_PER_BATCH);
  if (remains.size === 0) {
    if (!(await notificationStore.purge(accounts))) await erasures.markPurged(accounts);
    return;
  }
  // These are handed over together, so they share a commit.
  await Promise.all(
    batch.map(async (erasure) => {
      const own = remains.get(erasure.account);
      if (own) await committer.commit(purgeTask(erasure, own));
    }),
  );
  await erasures.dropMentions(
    [...remains].flatMap(([account, { mentions }]) => mentions.map((post) => [account, post] as const)),
  );
}

/**
 * Does one batch of the oldest erasures, and gives whether there was any to do. What is left is asked of the store
 * each time, so it resumes from anywhere, and two workers doing the same batch do no harm.
 */
export async function purgeNext(services: PurgeServices): Promise<boolean> {
  const forgot = await forgetAnnounced(services.store);
  const batch = await services.store.erasures.list({ purged: false, limit: ACCOUNTS_PER_BATCH });
  if (batch.length > 0) await purgeBatch(services, batch);
  return forgot || batch.length > 0;
}

export function startPurger(services: PurgeServices, background: Background): void {
  async function step(): Promise<boolean> {
    const startMs = performance.now();
    if (!(await purgeNext(services))) return false;
    await pause(Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - startMs)), background.signal);
    return true;
  }
  background.run({ name: "purging erased accounts", restMs: POLL_MS, step });
}
