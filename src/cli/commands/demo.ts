import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { loadCredentials } from "../../auth/credentials.js";
import { DEMO_THRESHOLD, OWN_ACCOUNT } from "../../demo/community.js";
import { createDemoServer } from "../../demo/server.js";
import type { Settings } from "../../settings/definitions.js";
import { resolveSettings, variableIn } from "../../settings/resolve.js";
import { createLogger } from "../logger.js";
import { runService } from "../service.js";

function isFree({ host, port }: Settings): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().on("error", () => resolve(false));
    probe.listen(port, host, () => probe.close(() => resolve(true)));
  });
}

/** Removed however the process ends, short of being killed outright. */
function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "fanline-demo-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  process.on("SIGHUP", () => process.exit(128 + constants.signals.SIGHUP));
  return folder;
}

export async function run({ host, port }: { host?: string; port?: string }): Promise<void> {
  const adminKey = randomBytes(16).toString("hex");
  // Only where to listen is taken from the environment, so the demo cannot touch a real deployment.
  const { FANLINE_HOST, FANLINE_PORT } = process.env;
  const options = { host, port, adminKey, threshold: DEMO_THRESHOLD, logLevel: "warn" };
  const settings = resolveSettings(options, { FANLINE_HOST, FANLINE_PORT });
  if (!port && !variableIn(process.env, "port") && !(await isFree(settings))) settings.port = 0;
  const credentials = await loadCredentials(settings);
  const logger = createLogger(settings);
  await runService({ ...settings, dataDir: scratchFolder() }, logger, {
    createServer: (engine) => createDemoServer({ engine, settings, credentials, logger }),
    started(url): void {
      const lines = [
        "A generated community is posting and reading. Watch it in the console:",
        "",
        `  ${url}/#account=${OWN_ACCOUNT}&key=${adminKey}`,
        "",
        "Ctrl-C stops the demo, and removes its database.",
      ];
      process.stdout.write(`${lines.join("\n")}\n`);
    },
  });
}
