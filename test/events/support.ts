import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { openCache, openQueue, openStore } from "../../src/backends/open.js";
import { TAIL_LIMITS } from "../../src/engine/delivery/inboxes/tail.js";
import { Engine } from "../../src/engine/engine.js";
import { localMethods } from "../../src/library/local.js";
import type { FeedEvent } from "../../src/model/event.js";
import { SILENT } from "../../src/ports/logger.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { feedsOf } from "../support/calls.js";
import { waitUntil } from "../support/servers/process.js";
import { Tap } from "../support/tap.js";

const schema = JSON.parse(readFileSync(new URL("../../docs/event.schema.json", import.meta.url), "utf8"));

export const matchesSchema = new Ajv2020().compile(schema);

/** The library on real backends, with its engine and store at hand. */
export async function openParts(options: SettingOptions, clock: () => number = Date.now, tap = new Tap()) {
  const settings = resolveSettings(options, {});
  const { store, notificationStore } = await openStore(settings, SILENT);
  const cache = await openCache(settings, clock, SILENT);
  const queue = await openQueue(settings, SILENT);
  const engine = await Engine.open({
    store: tap.store(store),
    notificationStore,
    cache: tap.cache(cache),
    queue,
    settings,
    clock,
    logger: SILENT,
    tailLimits: TAIL_LIMITS,
  });
  return { feeds: { ...feedsOf(engine), ...localMethods(engine) }, engine, store, notificationStore, queue };
}

export type Feeds = Awaited<ReturnType<typeof openParts>>["feeds"];

/** A post's event reads as its `externalId`, and any other as its type. */
export const labelOf = (event: FeedEvent): string =>
  ("externalId" in event && event.externalId) || event.type;

export function recorder() {
  const events: FeedEvent[] = [];
  const labels = () => events.map(labelOf);
  return {
    events,
    labels,
    handle: (batch: FeedEvent[]) => void events.push(...batch),
    until: (label: string) => waitUntil(`the event "${label}"`, () => labels().includes(label)),
  };
}
