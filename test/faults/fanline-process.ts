import { randomBytes } from "node:crypto";
import { createClient } from "../../src/client/index.js";
import { compiledCommand } from "../support/compiled.js";
import { freePort, ManagedProcess } from "../support/servers/process.js";

export const ADMIN_KEY = randomBytes(16).toString("hex");
const LIMITS = {
  // Small, so that a dozen accounts have celebrities among them, and inboxes and ranked windows overflow.
  FANLINE_THRESHOLD: "5",
  FANLINE_INBOX_SIZE: "30",
  FANLINE_RANK_WINDOW: "30",
  FANLINE_TOKEN_WRITES_PER_MINUTE: "100000",
  FANLINE_TOKEN_WORK_PER_SECOND: "10s",
};

export type Environment = Record<string, string>;

/** `fanline serve` or `fanline worker`, on a port that it keeps across restarts. */
export class FanlineProcess extends ManagedProcess {
  readonly client: ReturnType<typeof createClient>;
  readonly url: string;

  static async start(command: "serve" | "worker", environment: Environment): Promise<FanlineProcess> {
    const started = new FanlineProcess(command, await freePort(), environment);
    await started.start();
    return started;
  }

  private constructor(command: "serve" | "worker", port: number, environment: Environment) {
    const url = `http://127.0.0.1:${port}`;
    super({
      command: process.execPath,
      args: [compiledCommand(), command],
      env: { ...LIMITS, FANLINE_ADMIN_KEY: ADMIN_KEY, FANLINE_PORT: String(port), ...environment },
      ready: async () => (await fetch(`${url}/healthz`)).ok,
    });
    this.url = url;
    this.client = createClient({ url, token: ADMIN_KEY });
  }

  /** Reads like "200 database:up cache:down". */
  async readiness(): Promise<string> {
    const response = await fetch(`${this.url}/readyz`);
    const { dependencies } = (await response.json()) as { dependencies: Environment };
    return [response.status, ...Object.entries(dependencies).map((entry) => entry.join(":"))].join(" ");
  }
}
