import { type Epoch, LANES } from "../../model/change.js";
import { isOutage } from "../../model/errors.js";
import type { Background } from "../core/background.js";
import type { LogFollower } from "../core/log/log-follower.js";
import { View } from "../core/log/view.js";
import type { Delivery, DeliveryParts } from "./delivery.js";
import { deliver, type FanoutParts, JOBS_PER_PASS } from "./fanout/deliver.js";
import { startDemoting } from "./fanout/demoter.js";
import { deliveryIn, trackDelivery } from "./inboxes/state.js";
import { Tail } from "./inboxes/tail.js";
import { Router } from "./routing/router.js";
import { startUpkeep } from "./upkeep.js";

/** No other process sees these inboxes, so none has to agree on an epoch. */
const OWN_EPOCH: Epoch = { database: "", id: "", marks: [] };

/** The process fans out from its tail, and alone remembers that it did. */
function startFanout(parts: FanoutParts, log: LogFollower, background: Background): void {
  startDemoting(parts, log, background, { share: { index: 0, of: 1 } }, ({ tail }, settlement) =>
    tail.settle(settlement),
  );
  for (const lane of LANES) {
    background.run({
      name: `${lane} fan-out`,
      restMs: 60_000,
      wakeup: log.moved,
      async step() {
        const { view } = log;
        const state = deliveryIn(view);
        const jobs = state.tail.oldest(lane, JOBS_PER_PASS[lane]);
        if (jobs.length === 0) return false;
        try {
          state.tail.settle(await deliver(parts, view, state, jobs, background.signal));
        } catch (error) {
          if (!isOutage(error)) state.tail.shed(jobs);
          throw error;
        }
        return true;
      },
    });
  }
}

export function ownInboxes(parts: DeliveryParts): Delivery {
  const router = new Router(parts, { probe: 0.02, write: 0.08, pull: 0.1 });
  return {
    router,
    fansOut: true,
    async loadView() {
      const view = await View.load(parts);
      const tail = new Tail(0, parts.tailLimits, view.linger);
      return trackDelivery(view, router, { epoch: OWN_EPOCH, inboxes: parts.cache.inboxes(OWN_EPOCH), tail });
    },
    start(log, background) {
      startUpkeep({ ...parts, router }, log, background);
      startFanout({ ...parts, router }, log, background);
    },
  };
}
