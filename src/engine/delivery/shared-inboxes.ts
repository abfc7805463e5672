import { type Epoch, LANES, marksAfter, type Position } from "../../model/change.js";
import type { BacklogSnapshot } from "../../ports/coordination.js";
import type { Push } from "../../ports/inbox-cache.js";
import type { LogFollower } from "../core/log/log-follower.js";
import { View } from "../core/log/view.js";
import type { Parts } from "../core/parts.js";
import type { Delivery, DeliveryParts } from "./delivery.js";
import { startSharedFanout } from "./fanout/shared-fanout.js";
import { type DeliveryState, deliveryIn, trackDelivery } from "./inboxes/state.js";
import { Tail } from "./inboxes/tail.js";
import type { Costs } from "./routing/break-even.js";
import { Router } from "./routing/router.js";
import { startUpkeep } from "./upkeep.js";

const CHECK_EVERY_MS = 500;

export const SHARED_COSTS: Costs = { probe: 1, write: 1.5, pull: 0.3 };

/**
 * A push to keys that no account has, enough of them to reach every shard. It writes nothing, but a cache that is
 * out of memory refuses it as it would any other.
 */
const EMPTY_PUSH: Push[] = [
  { readers: Uint32Array.from({ length: 64 }, (_, index) => 2 ** 32 - 64 + index), ids: [1n] },
];

/**
 * Starts a new epoch when the shared cache or the store has gone back on something. Nothing waits on this for safety:
 * until it has, the cache refuses reads and the store refuses settlements.
 */
async function keepEpoch(
  { store, cache, logger }: Pick<Parts, "store" | "cache" | "logger">,
  log: LogFollower,
): Promise<false> {
  // Taken first, so that an epoch begun during the question is not replaced on an answer older than it.
  const { epoch } = deliveryIn(log.view);
  if (epoch && (await cache.holds(epoch))) return false;
  const { database } = epoch ?? (await store.backlog.snapshot(0));
  await store.backlog.renew(epoch?.id, await cache.newMark(database));
  logger.info({ cause: epoch ? "the cache lost writes" : "there was none" }, "began a cache epoch");
  await log.catchUp();
  return false;
}

/** A dead letter's job waits for an operator and not for a worker, so its age is no lag. Only the store knows which. */
async function discountDeadLetters(
  { store, clock, settings }: Pick<Parts, "store" | "clock" | "settings">,
  view: View,
): Promise<void> {
  const { tail } = deliveryIn(view);
  for (const lane of LANES) {
    const [oldest] = tail.oldest(lane, 1);
    const timeMs = oldest && tail.timeOf(oldest);
    if (timeMs === undefined || clock() - timeMs <= settings.lagObjective / 2) continue;
    const { position } = view;
    const [due] = await store.backlog.due(lane, { index: 0, of: 1 }, Number.MAX_SAFE_INTEGER, 1);
    tail.firstDue[lane] = due?.position ?? position + 1;
  }
}

/** The inboxes are warm already, so what they lack has to be known before the first read. */
async function loadView(parts: DeliveryParts, router: Router): Promise<View> {
  const { store, cache, tailLimits } = parts;
  let snapshot = undefined as BacklogSnapshot | undefined;
  const view = await View.load(parts, async () => {
    snapshot = await store.catchUp.backlog.snapshot(Math.max(tailLimits.jobs, tailLimits.pulledSources));
    return snapshot.mark;
  });
  const stateOf = (epoch: Epoch | undefined, horizon: Position): DeliveryState => ({
    epoch,
    inboxes: epoch && cache.inboxes(epoch),
    tail: new Tail(horizon, tailLimits, view.linger),
  });
  const { epoch, unsettled } = snapshot as BacklogSnapshot;
  const first = stateOf(epoch, unsettled ? 0 : view.position);
  first.tail.settle({ positions: [], pulled: unsettled?.pulled ?? [] });
  for (const [job, timeMs] of unsettled?.jobs ?? []) first.tail.add(job, timeMs);
  return trackDelivery(view, router, first, (state, change) => {
    if (change.kind === "settled") {
      state.tail.settle(change);
      if (state.epoch && change.seal)
        state.epoch.marks = marksAfter(state.epoch.marks, change.position, change.seal);
    }
    return change.kind === "epoch" ? stateOf(change.next && { ...change.next }, 0) : state;
  });
}

export function sharedInboxes(parts: DeliveryParts): Delivery {
  const router = new Router(parts, SHARED_COSTS);
  return {
    router,
    fansOut: parts.settings.worker,
    loadView: () => loadView(parts, router),
    // So that the first reads are cached. If the cache is away, the loop below says so and goes on trying.
    prepare: (log) => keepEpoch(parts, log).catch(() => {}),
    start(log, background) {
      startUpkeep({ ...parts, router }, log, background, (view) => discountDeadLetters(parts, view));
      background.run({
        name: "watching the cache",
        restMs: CHECK_EVERY_MS,
        step: () => keepEpoch(parts, log),
      });
      if (parts.settings.worker) startSharedFanout({ ...parts, router }, log, background);
    },
    checkCache: (state) => parts.cache.check().then(async () => (await state)?.inboxes?.push(EMPTY_PUSH)),
    async hearPeers(readsPerMinute) {
      router.peerReadsPerMinute = await readsPerMinute();
    },
  };
}
