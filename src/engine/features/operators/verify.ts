import { randomInt } from "node:crypto";
import pLimit from "p-limit";
import type { z } from "zod";
import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import type { verifyOptionsSchema } from "../../../model/inputs.js";
import type { VerifyReport } from "../../../model/status.js";
import { carriersOf } from "../../../ports/rows.js";
import type { Store } from "../../../ports/store.js";
import { indexesIn } from "../../core/caches/source-indexes.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Uses } from "../../core/services.js";
import { compareTimeline, type Differences, inboxesOf } from "./compare.js";

const DEFAULT_BATCH = 250;
/** So that readers keep most of the store's connections. */
const AT_ONCE = 2;
const IDS_SHOWN = 10;

interface Batch extends Pick<VerifyReport, "accounts" | "next"> {
  keys: AccountKey[];
}

async function chooseBatch(store: Store, options: z.output<typeof verifyOptionsSchema>): Promise<Batch> {
  const { accounts, sample, cursor, limit } = options;
  if ([accounts, sample, cursor ?? limit].filter((choice) => choice !== undefined).length > 1)
    throw new FanlineError("invalid_input", "Give only one of accounts, sample, and cursor with limit");
  if (accounts) {
    const names = [...new Set(accounts)];
    return {
      keys: (await store.accounts.byName(names)).map(({ key }) => key),
      accounts: names.length,
      next: null,
    };
  }
  const { lastAccount } = await store.monitoring.gauges();
  if (sample !== undefined && sample < lastAccount) {
    // Floyd's algorithm: distinct keys, one draw each.
    const drawn = new Set<AccountKey>();
    for (let top = lastAccount - sample + 1; top <= lastAccount; top++) {
      const key = randomInt(1, top + 1);
      drawn.add(drawn.has(key) ? top : key);
    }
    return { keys: [...drawn], accounts: sample, next: null };
  }
  const after = Number(cursor ?? 0);
  const end = Math.min(lastAccount, after + (sample ?? limit ?? DEFAULT_BATCH));
  const keys = Array.from({ length: end - after }, (_, index) => after + 1 + index);
  return { keys, accounts: keys.length, next: end < lastAccount ? String(end) : null };
}

async function dropState({ view }: LogFollower, reader: AccountKey, { missing }: Differences): Promise<void> {
  await inboxesOf(view).drop([reader], Number.MAX_SAFE_INTEGER);
  // A pulled post would have come from its source's index.
  for (const source of missing.flatMap(carriersOf)) indexesIn(view).invalidate(source);
}

export async function verifyBatch(
  services: Uses<"store" | "settings" | "logger" | "log">,
  options: z.output<typeof verifyOptionsSchema>,
): Promise<VerifyReport> {
  const { store, logger, log } = services;
  const { repair = false } = options;
  const { keys, accounts, next } = await chooseBatch(store, options);
  const inboxes = inboxesOf(await log.catchUp());
  // Most accounts have no inbox, and asking for all at once takes few calls.
  const states = await Promise.all(keys.map((key) => inboxes.read(key, 1, true)));
  const cached = keys.filter((_, at) => states[at]);

  let compared = 0;
  const mismatches: VerifyReport["mismatches"] = [];
  const limit = pLimit(AT_ONCE);
  const checking = limit.map(cached, async (key) => {
    const found = await compareTimeline(services, key);
    if (!found) return;
    compared++;
    const { relations, missing, unexpected } = found;
    if (!relations && missing.length + unexpected.length === 0) return;
    if (repair) await dropState(log, key, found);
    const [row] = await store.accounts.byKey([key]);
    mismatches.push({
      account: row?.name ?? "",
      relations,
      missing: missing.slice(-IDS_SHOWN).map(({ id }) => String(id)),
      unexpected: unexpected.slice(0, IDS_SHOWN).map(String),
      repaired: repair,
    });
  });
  await checking.finally(() => limit.clearQueue());
  if (mismatches.length > 0)
    logger.warn({ mismatches: mismatches.length, repair }, "cached timelines differed from the database");
  return { accounts, compared, mismatches, next };
}
