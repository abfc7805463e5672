import { createProbeServer } from "../../http/server.js";
import { FanlineError } from "../../model/errors.js";
import { createLogger } from "../logger.js";
import { runService } from "../service.js";
import type { Invocation } from "../setting-flags.js";

export async function run({ settings, isGiven }: Invocation): Promise<void> {
  if (!settings.redisUrl && settings.kafkaBrokers.length === 0 && !settings.sqsQueueUrl) {
    throw new FanlineError(
      "invalid_setting",
      "A worker has nothing to do here, as each server fills its own inboxes. " +
        "Run fanline serve, or set FANLINE_DATABASE_URL with FANLINE_REDIS_URL or a queue.",
    );
  }
  const logger = createLogger(settings);
  await runService({ ...settings, worker: true }, logger, {
    // The default port is the server's, and several workers may share a machine.
    createServer: async (engine) => (isGiven("port") ? createProbeServer({ engine, logger }) : undefined),
    started(url): void {
      const probes = url ? `, with /healthz, /readyz and /metrics on ${url}` : "";
      process.stdout.write(`Fanline worker is running${probes}\n`);
    },
  });
}
