import type { ErasureRow } from "../../ports/rows.js";
import type { Context } from "../context.js";
import type { Committer } from "../write/committer.js";
import { purgeOperation } from "../write/purge.js";

const ROWS_PER_BATCH = 500;

/** The name is kept only until every reader of the log has passed the erasure, or the log itself has. */
async function isAnnounced({ store }: Context, { position }: ErasureRow): Promise<boolean> {
  const [oldest] = await store.log.since(-1, 1);
  if (oldest && (oldest.changes[0]?.position ?? oldest.position) > position) return true;
  const readers = [...(await store.leases.list("subscription:")), ...(await store.leases.list("relay"))];
  return readers.every((reader) => reader.position >= position);
}

/**
 * Does one batch of one erasure, and gives whether there was any to do. What is left is asked of the store each
 * time, so it resumes from anywhere, and two workers doing the same batch do no harm.
 */
export async function purgeNext(context: Context, committer: Committer): Promise<boolean> {
  const { erasures, notifications } = context.store;
  for (const erasure of await erasures.list()) {
    const { account } = erasure;
    if (erasure.purged) {
      if (await isAnnounced(context, erasure)) await erasures.forget(account);
      continue;
    }
    const purge = purgeOperation(account, await erasures.remains(account, ROWS_PER_BATCH));
    if (purge.size > 0) await committer.commit(purge);
    else if (!(await notifications.purge(account))) await erasures.markPurged(account);
    return true;
  }
  return false;
}
