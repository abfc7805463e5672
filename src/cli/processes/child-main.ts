// The program of each of a server's children. Node ends it as soon as its parent has gone.
import cluster, { type Worker } from "node:cluster";
import { loadCredentials } from "../../auth/credentials.js";
import type { Engine } from "../../engine/engine.js";
import { tooManyStreams } from "../../engine/features/live/streams.js";
import type { Group } from "../../http/group.js";
import { RateLimitError } from "../../http/problem.js";
import { createServer } from "../../http/server.js";
import { describeFailure } from "../failure.js";
import { createLogger } from "../logger.js";
import { runService } from "../service.js";
import { tolerateClosedPipes } from "../terminal.js";
import type { ChildCalls, ParentCalls } from "./calls.js";
import { Link } from "./link.js";

let engine: Engine;
let hear: ChildCalls["usedElsewhere"] | undefined;

const parent = new Link<ChildCalls, ParentCalls>(cluster.worker as Worker, {
  usedElsewhere: (sender, batch) => hear?.(sender, batch),
  metrics: async () => (await import("../../metrics/scrape.js")).collect(engine),
  stop: () => void process.emit("SIGTERM"),
});

const group: Group = {
  tell: (batch) => parent.tell("used", batch),
  listen(listener): void {
    hear = listener;
  },
  async takeWrites(account, writes): Promise<void> {
    const refusal = await parent.ask("takeWrites", account, writes);
    if (refusal) throw new RateLimitError(refusal.detail, refusal.retryAfterSeconds);
  },
  async takeStream(account): Promise<() => void> {
    let held = await parent.ask("takeStream", account);
    if (!held) throw tooManyStreams();
    return () => {
      if (held) parent.ask("freeStream", account).catch(() => {});
      held = false;
    };
  },
  scrape: () => parent.ask("scrape"),
};

tolerateClosedPipes();
try {
  const settings = await parent.ask("settings");
  const logger = createLogger(settings);
  const credentials = await loadCredentials(settings);
  await runService(settings, logger, {
    createServer(opened) {
      engine = opened;
      return createServer({ engine, settings, credentials, logger, group });
    },
    started: (url) => void parent.ask("listening", url as string).catch(() => {}),
  });
} catch (error) {
  // The parent reports it, once for all its children.
  await parent.ask("failed", describeFailure(error));
  process.exitCode = 1;
}
// The channel to the parent would keep it alive.
process.exit();
