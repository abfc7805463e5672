import { readFileSync } from "node:fs";
import { Redis } from "ioredis";
import type { Need } from "./available.js";
import { freePort, ManagedProcess, tempFolder, waitUntil } from "./process.js";
import { fetchFromConda, findProgram, run } from "./programs.js";
import type { Certificates } from "./tls.js";

const OLDEST_VERSION = 7;
export const HOST = "127.0.0.1";

/** Redis or Valkey. `obtain` gives the path of its program. */
export interface Flavor extends Need {
  obtain(): Promise<string>;
}

function flavor(name: string, program: string): Flavor {
  return {
    name,
    howToGet: `Put ${program} ${OLDEST_VERSION} or later on the PATH, or install micromamba.`,
    async obtain() {
      const installed = findProgram(program);
      const version = installed && /v=(\d+)/.exec((await run(installed, ["--version"])).stdout)?.[1];
      if (installed && Number(version) >= OLDEST_VERSION) return installed;
      return `${await fetchFromConda(program)}/${program}`;
    },
  };
}

export const redisServer = flavor("Redis", "redis-server");
export const valkeyServer = flavor("Valkey", "valkey-server");

export interface RedisOptions {
  flavor?: Flavor;
  password?: string;
  /** The server then takes TLS connections only. */
  tls?: Certificates;
  settings?: Record<string, string | number>;
}

/** A throwaway server. It saves nothing unless told to, and starts from its last snapshot if it has one. */
export class RedisServer extends ManagedProcess {
  readonly url: string;

  constructor(
    command: string,
    readonly port: number,
    private readonly redis: RedisOptions,
  ) {
    const { password, tls } = redis;
    const settings = {
      bind: HOST,
      port,
      save: "",
      "repl-diskless-sync-delay": 0,
      ...(password && { requirepass: password, masterauth: password }),
      ...(tls && {
        port: 0,
        "tls-port": port,
        "tls-cert-file": tls.certFile,
        "tls-key-file": tls.keyFile,
        "tls-ca-cert-file": tls.caFile,
        "tls-auth-clients": "no",
        "tls-replication": "yes",
        "tls-cluster": "yes",
      }),
      ...redis.settings,
    };
    super({
      command,
      args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]),
      cwd: tempFolder("redis"),
      // A primary that is asked to stop waits for its replicas.
      stopSignal: "SIGKILL",
      ready: (output) => output.includes("Ready to accept connections"),
    });
    const login = password ? `:${encodeURIComponent(password)}@` : "";
    this.url = tls
      ? `rediss://${login}${HOST}:${port}?ca=${encodeURIComponent(tls.caFile)}`
      : `redis://${login}${HOST}:${port}`;
  }

  /** Runs commands on a connection of their own. */
  async session<Result>(use: (client: Redis) => Promise<Result>): Promise<Result> {
    const { password, tls } = this.redis;
    const client = new Redis(this.port, HOST, {
      password,
      tls: tls && { ca: readFileSync(tls.caFile) },
      protocol: 2,
      retryStrategy: null,
      enableReadyCheck: false,
      disableClientInfo: true,
    }).on("error", () => {});
    try {
      return await use(client);
    } finally {
      client.disconnect();
    }
  }

  call<Reply = string>(name: string, ...args: (string | number | Buffer)[]): Promise<Reply> {
    return this.session((client) => client.call(name, ...args) as Promise<Reply>);
  }

  async info(field: string): Promise<string | undefined> {
    return new RegExp(`^${field}:(.*?)\r$`, "m").exec(await this.call<string>("INFO", "all"))?.[1];
  }

  async snapshot(): Promise<void> {
    // Refused while a replica's first sync is winding up.
    await waitUntil("a snapshot", () => this.call("SAVE"));
  }

  /** Crashes, and comes back with only what the last `snapshot` held. */
  async restartFromSnapshot(): Promise<void> {
    await this.kill();
    await this.start();
  }

  /** Becomes a replica, and resolves once it has the primary's data. Clients stay connected. */
  async follow(primary: RedisServer): Promise<void> {
    await this.call("REPLICAOF", HOST, primary.port);
    await this.synced();
  }

  async synced(): Promise<void> {
    await waitUntil("a replica to sync", async () => (await this.info("master_link_status")) === "up");
  }

  /** Stops replicating. The old primary is not told. */
  async promote(): Promise<void> {
    await this.call("REPLICAOF", "NO", "ONE");
  }
}

export async function startRedis(options: RedisOptions = {}): Promise<RedisServer> {
  const server = new RedisServer(await (options.flavor ?? redisServer).obtain(), await freePort(), options);
  await server.start();
  return server;
}

export async function startReplica(primary: RedisServer, options: RedisOptions = {}): Promise<RedisServer> {
  const replica = await startRedis(options);
  await replica.follow(primary);
  return replica;
}
