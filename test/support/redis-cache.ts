import { expect, onTestFinished } from "vitest";
import { openRedisCache } from "../../src/backends/redis/cache.js";
import type { Epoch } from "../../src/model/change.js";
import type { InboxCache, Inboxes, OpenInbox } from "../../src/ports/inbox-cache.js";
import { type Logger, SILENT } from "../../src/ports/logger.js";
import { id, newEpoch, pushTo, stateOf } from "./inboxes.js";
import { waitUntil } from "./servers/process.js";

export const UNAVAILABLE = { code: "unavailable" };

/** Stops a server or cluster when the test ends. */
export async function forThisTest<Server extends { stop(): Promise<void> }>(
  starting: Promise<Server>,
): Promise<Server> {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

export function cacheAt(url: string, logger: Logger = SILENT, size = 800): InboxCache {
  const cache = openRedisCache({ url, limits: { size, ttlMs: 3_600_000 }, logger });
  onTestFinished(() => cache.close());
  return cache;
}

export async function inboxesAt(url: string, logger?: Logger) {
  const cache = cacheAt(url, logger);
  const epoch = await newEpoch(cache);
  return { cache, epoch, inboxes: cache.inboxes(epoch) };
}

/** Does what the engine does once the cache answers, and lacks a mark. */
export async function nextEpoch(cache: InboxCache, old: Epoch): Promise<Epoch> {
  await waitUntil("the loss to show", async () => !(await cache.holds(old)));
  return newEpoch(cache, old.database);
}

export async function expectAllRefused(inboxes: Inboxes, reader: number, lease?: OpenInbox): Promise<void> {
  await expect(inboxes.read(reader, 32)).rejects.toMatchObject(UNAVAILABLE);
  await expect(pushTo(inboxes, [reader], [id(99)])).rejects.toMatchObject(UNAVAILABLE);
  await expect(inboxes.drop([reader], 9)).rejects.toMatchObject(UNAVAILABLE);
  await expect(inboxes.open(reader)).rejects.toMatchObject(UNAVAILABLE);
  if (lease) await expect(lease.fill(stateOf([]))).rejects.toMatchObject(UNAVAILABLE);
}

/** Nothing can be read from it, and nothing that is pushed to it can be settled. */
export async function expectDistrusted(inboxes: Inboxes, reader: number): Promise<void> {
  const refusal = { ...UNAVAILABLE, message: expect.stringContaining("REWOUND") };
  await expect(inboxes.read(reader, 32)).rejects.toMatchObject(refusal);
  const pass = inboxes.pass();
  await pushTo(pass, [reader], [id(99)]);
  await expect(pass.seal()).rejects.toMatchObject(refusal);
}
