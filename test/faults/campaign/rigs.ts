import type { Need } from "../../support/servers/available.js";
import { kafkaServer, startKafka } from "../../support/servers/kafka.js";
import { postgresServer, SLOW_FLUSH, startPostgres } from "../../support/servers/postgres.js";
import { type ManagedProcess, tempFolder } from "../../support/servers/process.js";
import { startProxy, type TcpProxy } from "../../support/servers/proxy.js";
import { type Flavor, redisServer, startRedis, valkeyServer } from "../../support/servers/redis.js";
import { startRedisCluster } from "../../support/servers/redis-cluster.js";
import { SQS_ENVIRONMENT, sqsServer, startSqs } from "../../support/servers/sqs.js";
import { type Environment, FanlineProcess } from "../fanline-process.js";

/** A dependency: its processes, and the settings by which it is reached, directly or through a proxy. */
interface Backend {
  name: string;
  processes: ManagedProcess[];
  direct: Environment;
  proxied?: { proxy: TcpProxy; environment: Environment };
}

interface Part {
  needs: Need[];
  /** `latencyMs` is the round trip through its proxy. */
  start(latencyMs: number): Promise<Backend>;
}

async function behindProxy(
  name: string,
  server: ManagedProcess & { port: number },
  latencyMs: number,
  direct: Environment,
): Promise<Backend> {
  const proxy = await startProxy(server.port, latencyMs / 2);
  const moved = Object.entries(direct).map(([key, url]) => [
    key,
    url.replace(`127.0.0.1:${server.port}`, `127.0.0.1:${proxy.port}`),
  ]);
  return { name, processes: [server], direct, proxied: { proxy, environment: Object.fromEntries(moved) } };
}

const folder: Part = {
  needs: [],
  start: async () => ({
    name: "SQLite",
    processes: [],
    direct: { FANLINE_DATA_DIR: tempFolder("campaign") },
  }),
};

const postgres: Part = {
  needs: [postgresServer],
  async start(latencyMs) {
    const server = await startPostgres({ settings: latencyMs > 0 ? SLOW_FLUSH : {} });
    return behindProxy("Postgres", server, latencyMs, { FANLINE_DATABASE_URL: server.url });
  },
};

const single = (flavor: Flavor): Part => ({
  needs: [flavor],
  async start(latencyMs) {
    // It saves every second, so it comes back from a kill with stale inboxes.
    const server = await startRedis({ flavor, settings: { save: "1 1" } });
    return behindProxy(flavor.name, server, latencyMs, { FANLINE_REDIS_URL: server.url });
  },
});

// A Cluster and Kafka tell clients their own addresses, so no proxy can stand before them.
const cluster: Part = {
  needs: [redisServer],
  async start() {
    const { nodes, url } = await startRedisCluster();
    return { name: "Cluster shard", processes: nodes, direct: { FANLINE_REDIS_URL: url } };
  },
};

const kafka: Part = {
  needs: [kafkaServer],
  async start() {
    const server = await startKafka();
    return { name: "Kafka", processes: [server], direct: { FANLINE_KAFKA_BROKERS: server.broker } };
  },
};

const sqs: Part = {
  needs: [sqsServer],
  async start(latencyMs) {
    const server = await startSqs();
    return behindProxy("SQS", server, latencyMs, {
      ...SQS_ENVIRONMENT,
      FANLINE_SQS_QUEUE_URL: await server.createQueue(),
    });
  },
};

/** The database comes first. */
export const DEPLOYMENTS: Record<string, Part[]> = {
  embedded: [folder],
  postgres: [postgres],
  redis: [postgres, single(redisServer)],
  kafka: [postgres, single(valkeyServer), kafka],
  sqs: [postgres, cluster, sqs],
};

/** Two servers and, with a shared cache, two workers. The second of each reaches its backends through the proxies. */
export class Rig {
  readonly backends: Backend[] = [];
  readonly servers: FanlineProcess[] = [];
  readonly workers: FanlineProcess[] = [];

  async start(parts: Part[], latencyMs = 0): Promise<void> {
    await Promise.all(
      parts.map(async (part, at) => {
        this.backends[at] = await part.start(latencyMs);
      }),
    );
    const direct: Environment = Object.assign({}, ...this.backends.map((backend) => backend.direct));
    const proxied: Environment = Object.assign(
      {},
      direct,
      ...this.backends.map(({ proxied }) => proxied?.environment),
    );
    const apart = "FANLINE_REDIS_URL" in direct;
    await Promise.all(
      [direct, proxied].flatMap((environment) => [
        FanlineProcess.start("serve", { ...environment, FANLINE_WORKER: String(!apart) }).then((server) =>
          this.servers.push(server),
        ),
        apart && FanlineProcess.start("worker", environment).then((worker) => this.workers.push(worker)),
      ]),
    );
  }

  async stop(): Promise<void> {
    const processes = [
      ...this.servers,
      ...this.workers,
      ...this.backends.flatMap((backend) => backend.processes),
    ];
    await Promise.all(processes.map((each) => each.kill()));
    await Promise.all(this.backends.map(({ proxied }) => proxied?.proxy.close()));
  }
}
