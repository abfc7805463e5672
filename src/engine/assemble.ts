import type { Scorer } from "../model/timeline.js";
import { forbid } from "./core/access.js";
import { Background } from "./core/background.js";
import { Committer } from "./core/commit/committer.js";
import { newCounters } from "./core/counters.js";
import { LogFollower } from "./core/log/log-follower.js";
import { startLogUpkeep } from "./core/log/upkeep.js";
import type { Operation } from "./core/operation.js";
import type { Parts } from "./core/parts.js";
import { Readings } from "./core/reads/readings.js";
import { Openers } from "./delivery/inboxes/openers.js";
import type { TailLimits } from "./delivery/inboxes/tail.js";
import { ownInboxes } from "./delivery/own-inboxes.js";
import { sharedInboxes } from "./delivery/shared-inboxes.js";
import { startPurger } from "./features/erasure/purger.js";
import { startRelay } from "./features/events/relay.js";
import { Subscriptions } from "./features/events/subscriptions.js";
import { Streams } from "./features/live/streams.js";
import { Notifier } from "./features/notifications/notifier.js";
import { receiverOf } from "./features/notifications/receiver.js";
import * as OPERATIONS from "./features/operations.js";
import { adoptDefaultPrivacy } from "./features/operators/default-privacy.js";
import { Monitor } from "./features/operators/monitor.js";
import { startUncounting } from "./features/posts/reposts.js";
import { Ranker } from "./features/ranking/ranker.js";
import type { SignToken } from "./features/tokens.js";

export interface EngineParts extends Omit<Parts, "counters"> {
  tailLimits: TailLimits;
  scorer?: Scorer;
}

/** Puts the core, delivery and the features together, and starts what each does by itself. */
export async function assemble(given: EngineParts) {
  // It can refuse the settings, so it comes before anything that would have to be stopped.
  const receiver = receiverOf(given.settings);
  const parts = { ...given, counters: newCounters() };
  const { store, queue, settings } = parts;
  const delivery = (parts.cache.shared ? sharedInboxes : ownInboxes)(parts);
  const log = new LogFollower(store.catchUp.log, delivery.loadView, await delivery.loadView());
  await delivery.prepare?.(log);
  const openers = new Openers(parts, log);
  const background = new Background(parts.logger);
  const committer = new Committer(parts, log);
  const core = { ...parts, log, background, committer, readings: new Readings(log, openers.borrowing) };
  await adoptDefaultPrivacy(core);

  startLogUpkeep(parts, log, background);
  delivery.start(log, background);
  if (settings.worker) {
    startPurger(core, background);
    startUncounting(core);
    const relay = queue && startRelay(core, queue);
    if (relay) background.onStop(() => relay.stop());
  }
  const streams = new Streams(core, background);
  return {
    ...core,
    delivery,
    openers,
    streams,
    ranker: new Ranker(parts, parts.scorer),
    subscriptions: new Subscriptions(core),
    notifier: new Notifier(core, receiver, background),
    monitor: new Monitor({ ...core, delivery, streams }),
    signToken: (() => forbid("This process has no secret to sign tokens with")) as SignToken,
  };
}

export type Services = Awaited<ReturnType<typeof assemble>>;

/** Every operation by the name of its method. The type holds that the engine has all that each of them needs. */
export const OPERATIONS_BY_NAME: Record<keyof typeof OPERATIONS, Operation<Services>> = { ...OPERATIONS };
