import { statSync } from "node:fs";
import { loadCredentials } from "../../auth/credentials.js";
import { openStore } from "../../backends/open.js";
import type { Logger } from "../../ports/logger.js";
import type { Settings } from "../../settings/definitions.js";
import { greeting } from "../greeting.js";
import { createLogger } from "../logger.js";
import type { Invocation } from "../setting-flags.js";

/** Unlike "was just created", this still holds after a first try that met a busy port. */
async function isUnwritten(settings: Settings, logger: Logger): Promise<boolean> {
  const { store } = await openStore(settings, logger);
  try {
    return (await store.log.head()).position === 0;
  } finally {
    await store.close();
  }
}

export async function run({ settings }: Invocation): Promise<void> {
  const logger = createLogger(settings);
  const unwritten = await isUnwritten(settings, logger);
  const credentials = await loadCredentials(settings);
  const keyFile = credentials.adminKeyFile;
  const newKey = keyFile !== undefined && statSync(keyFile).mtimeMs >= performance.timeOrigin;
  const started = (url: string | undefined): void => {
    process.stdout.write(`${greeting(url as string, keyFile, unwritten || newKey).join("\n")}\n`);
  };
  // A parent serves nothing itself, so it does not load the server.
  if (settings.processes > 1) {
    const { runParent } = await import("../processes/parent.js");
    // The key goes with the settings, so that a replacement has the same one whatever became of the file.
    return runParent({ ...settings, adminKey: credentials.adminKey }, logger, started);
  }
  const [{ runService }, { createServer }] = await Promise.all([
    import("../service.js"),
    import("../../http/server.js"),
  ]);
  await runService(settings, logger, {
    createServer: (engine) => createServer({ engine, settings, credentials, logger }),
    started,
  });
}
