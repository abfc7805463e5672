import type { ErasureRow } from "../../ports/rows.js";
import type { Context } from "../context.js";
import type { Committer } from "../write/committer.js";
import { purgeOperation } from "../write/purge.js";

const ROWS_PER_BATCH = 500;

/** An erased name is kept only until every reader of the log has passed the erasure, or the log itself has. */
async function forgetAnnounced({ store }: Context, purged: readonly ErasureRow[]): Promise<void> {
  const readers = [...(await store.leases.list("subscription:")), ...(await store.leases.list("relay"))];
  const read = Math.min(...readers.map(({ position }) => position));
  for (const { account, position } of purged) {
    if (position > read && !(await store.log.since(position - 1, 1)).lost) return;
    await store.erasures.forget(account);
  }
}

async function purgeBatch({ store }: Context, committer: Committer, erasure: ErasureRow): Promise<void> {
  const { erasures, notifications } = store;
  const { account } = erasure;
  const remains = await erasures.remains(account, ROWS_PER_BATCH);
  const purge = purgeOperation(erasure, remains);
  if (purge.size > 0) await committer.commit(purge);
  else if (!(await notifications.purge(account))) await erasures.markPurged(account);
  if (remains.mentions.length > 0) await erasures.dropMentions(account, remains.mentions);
}

/**
 * Does one batch of one erasure, and gives whether there was any to do. What is left is asked of the store each
 * time, so it resumes from anywhere, and two workers doing the same batch do no harm.
 */
export async function purgeNext(context: Context, committer: Committer): Promise<boolean> {
  const { erasures } = context.store;
  const known = await erasures.list();
  const purged = known.filter((erasure) => erasure.purged);
  if (purged.length > 0) await forgetAnnounced(context, purged);
  const next = known.find((erasure) => !erasure.purged);
  if (next) await purgeBatch(context, committer, next);
  return next !== undefined;
}
