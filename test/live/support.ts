import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import { loadCredentials } from "../../src/auth/credentials.js";
import { createClient } from "../../src/client/index.js";
import type { Engine } from "../../src/engine/engine.js";
import type { Frame, Sink } from "../../src/engine/features/live/stream.js";
import { createServer } from "../../src/http/server.js";
import type { Write } from "../../src/index.js";
import { openEngine } from "../../src/library/open-engine.js";
import type { LiveApi, LiveEvent, LiveOptions } from "../../src/model/live.js";
import { APPLICATION } from "../../src/model/principal.js";
import { SILENT } from "../../src/ports/logger.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { feedsOf } from "../support/calls.js";
import { type Deployment, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";

const adminKey = "a-key-for-the-tests-of-live-streams";

/** The settings of an empty database, which is removed when the test ends. */
export async function freshSite(deployment: Deployment = SQLITE): Promise<SettingOptions> {
  const site = await deployment.fresh();
  onTestFinished(() => {
    if (site.dataDir) rmSync(site.dataDir, { recursive: true, force: true });
  });
  return site;
}

/** An engine and its HTTP server, with the library's methods and the client's. */
export async function startServer(options: SettingOptions, port = 0) {
  const settings = resolveSettings({ adminKey, ...options }, {});
  const engine = await openEngine(settings, SILENT);
  const credentials = await loadCredentials(settings);
  const app = await createServer({ engine, settings, credentials, logger: SILENT });
  const url = await app.listen({ host: "127.0.0.1", port });
  async function stop() {
    await app.close();
    await engine.close();
  }
  onTestFinished(stop);
  const feeds = feedsOf(engine);
  return { engine, app, url, adminKey, feeds, client: createClient({ url, token: adminKey }), stop };
}

/** Makes many writes, past the oracle, and gives the ids of the posts among them. */
export async function writeMany(
  engine: Engine,
  count: number,
  write: (at: number) => Write,
): Promise<string[]> {
  const ids: string[] = [];
  for (let start = 0; start < count; start += 1_000) {
    const batch = Array.from({ length: Math.min(1_000, count - start) }, (_, at) => write(start + at));
    for (const { post } of await feedsOf(engine).batch(batch)) if (post) ids.push(post.id);
  }
  return ids;
}

/** A stream straight from the engine, whose sink takes everything unless `more` says otherwise. */
export async function openStream(engine: Engine, account: string, cursor?: string, more: Partial<Sink> = {}) {
  const frames: Frame[] = [];
  const sink = {
    send: (frame: Frame) => frames.push(frame) > 0,
    drained: async () => {},
    beat() {},
    end() {},
  };
  const close = await engine.services.streams.open(APPLICATION, account, { cursor }, { ...sink, ...more });
  onTestFinished(close);
  return { frames, close };
}

export async function presentCursor(engine: Engine): Promise<string> {
  return (await feedsOf(engine).timeline("nobody")).newer;
}

function describe(event: LiveEvent): string {
  if (event.type === "delete") return `delete ${event.id}`;
  return "post" in event
    ? `${event.type} ${event.post.text ?? `of ${event.post.original?.text}`}`
    : event.type;
}

/** Collects a stream's events, from once it is open until the test ends. */
export async function watch(api: LiveApi, account: string, options: LiveOptions = {}) {
  const abort = new AbortController();
  const events: LiveEvent[] = [];
  const stream = api.live(account, { ...options, signal: abort.signal });
  let cursor = (await stream.next()).value?.cursor as string;
  const ended = (async () => {
    for await (const event of stream) {
      cursor = event.cursor;
      if (event.type !== "ready") events.push(event);
    }
  })().catch((error: unknown) => error);
  onTestFinished(() => abort.abort());
  let taken = 0;
  return {
    events,
    ended,
    /** The events since the last call, up to and with this one. */
    async until(last: string): Promise<string[]> {
      const since = () => events.slice(taken).map(describe);
      await waitUntil(`the event "${last}"`, () => since().includes(last));
      const told = since().slice(0, since().indexOf(last) + 1);
      taken += told.length;
      return told;
    },
    /** Gives the cursor to resume from. */
    async stop(): Promise<string> {
      abort.abort();
      await ended;
      return cursor;
    },
  };
}
