import type { FastifyInstance } from "fastify";
import { type ClientOptions, createClient, type FeedApi } from "../client/index.js";
import { requireAccess } from "../engine/core/access.js";
import { principalOf } from "../http/bearer.js";
import { CELEBRITY_PATH } from "../http/console.js";
import { createServer, type ServerParts } from "../http/server.js";
import { messageOf } from "../model/errors.js";
import { pause } from "../model/retry.js";
import type { Logger } from "../ports/logger.js";
import { Community, TICK_MS } from "./community.js";

/** A request that is sent just as the server stops may never be answered, so stopping must cut it off. */
function fetchUntil(stop: AbortSignal): NonNullable<ClientOptions["fetch"]> {
  let latest: AbortController | undefined;
  stop.addEventListener("abort", () => latest?.abort());
  return (url, init) => {
    stop.throwIfAborted();
    // The community makes one request at a time.
    const request = new AbortController();
    latest = request;
    init.signal?.addEventListener("abort", () => request.abort(init.signal?.reason));
    return fetch(url, { ...init, signal: request.signal });
  };
}

/** It rests after each tick, so a slow machine gets less traffic, never a backlog. */
async function live(
  community: Community,
  feeds: FeedApi,
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await community.tick(feeds).catch((error: unknown) => {
      // A server that is stopping closes the connections under the last turn.
      if (!signal.aborted) logger.warn({ error: messageOf(error) }, "The demo's community missed a turn");
    });
    await pause(TICK_MS, signal);
  }
}

/** The usual server, with a community that lives while it listens, and one more route. */
export async function createDemoServer(parts: ServerParts): Promise<FastifyInstance> {
  const community = new Community();
  await community.populate(parts.engine);

  const app = await createServer(parts);
  const identify = parts.credentials.identifier();
  app.post(CELEBRITY_PATH, {
    onRequest: async ({ headers }) =>
      void requireAccess("admin", principalOf(identify, headers.authorization)),
    handler: async () => community.welcomeCelebrity(),
  });

  const stop = new AbortController();
  let life: Promise<void> | undefined;
  app.addHook("onListen", async () => {
    // Over HTTP, as an application would, so that the console has requests to time.
    const feeds = createClient({
      url: app.listeningOrigin,
      token: parts.credentials.adminKey as string,
      fetch: fetchUntil(stop.signal),
    });
    life = live(community, feeds, parts.logger, stop.signal);
  });
  app.addHook("preClose", async () => {
    stop.abort();
    await life;
  });
  return app;
}
