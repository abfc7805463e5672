import { beforeAll } from "vitest";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { describeWith, type Need } from "./servers/available.js";
import { freshTopic, kafkaServer, startKafka } from "./servers/kafka.js";
import { freshSchema, postgresServer, startPostgres } from "./servers/postgres.js";
import { tempFolder } from "./servers/process.js";
import { redisServer, startRedis, valkeyServer } from "./servers/redis.js";
import { startRedisCluster } from "./servers/redis-cluster.js";
import { sqsServer, startSqs } from "./servers/sqs.js";

export interface Deployment {
  name: string;
  needs: Need[];
  /** Whether processes share their inboxes. */
  shared: boolean;
  queued: boolean;
  /** The settings of an empty database, and of a queue of its own. Servers start on first use. */
  fresh(): Promise<SettingOptions>;
}

const started = new Map<unknown, Promise<unknown>>();

/** One server of each kind serves a whole test file, and is stopped after it. */
function once<Server>(start: () => Promise<Server>): () => Promise<Server> {
  return () => {
    if (!started.has(start)) started.set(start, start());
    return started.get(start) as Promise<Server>;
  };
}

export function forgetServers(): void {
  started.clear();
}

export const servers = {
  postgres: once(startPostgres),
  redis: once(startRedis),
  valkey: once(() => startRedis({ flavor: valkeyServer })),
  cluster: once(startRedisCluster),
  kafka: once(startKafka),
  sqs: once(startSqs),
};

function extend(
  base: Deployment,
  traits: Partial<Deployment>,
  need: Need,
  more: () => Promise<SettingOptions>,
): Deployment {
  const fresh = async () => Object.assign({}, ...(await Promise.all([base.fresh(), more()])));
  return { ...base, ...traits, needs: [...base.needs, need], fresh };
}

export const SQLITE: Deployment = {
  name: "SQLite",
  needs: [],
  shared: false,
  queued: false,
  fresh: async () => ({ dataDir: tempFolder("engine") }),
};

export const POSTGRES: Deployment = {
  ...SQLITE,
  name: "Postgres alone",
  needs: [postgresServer],
  fresh: async () => ({ databaseUrl: (await servers.postgres()).url, databaseSchema: freshSchema() }),
};

const cachedIn = (name: string, need: Need, server: () => Promise<{ url: string }>): Deployment =>
  extend(POSTGRES, { name, shared: true }, need, async () => ({ redisUrl: (await server()).url }));

export const REDIS = cachedIn("Postgres and Redis", redisServer, servers.redis);
export const VALKEY = cachedIn("Postgres and Valkey", valkeyServer, servers.valkey);
export const CLUSTER = cachedIn("Postgres and Redis Cluster", redisServer, servers.cluster);

export const KAFKA = extend(
  REDIS,
  { name: "Postgres, Redis and Kafka", queued: true },
  kafkaServer,
  async () => ({
    kafkaBrokers: [(await servers.kafka()).broker],
    kafkaTopic: freshTopic(),
    kafkaGroup: freshTopic(),
  }),
);

export const SQS = extend(REDIS, { name: "Postgres, Redis and SQS", queued: true }, sqsServer, async () => ({
  sqsQueueUrl: await (await servers.sqs()).createQueue(),
}));

export const DEPLOYMENTS = [SQLITE, POSTGRES, REDIS, VALKEY, CLUSTER, KAFKA, SQS];

/** One suite for each deployment. */
export function describeOn(deployments: readonly Deployment[], body: (deployment: Deployment) => void): void {
  for (const deployment of deployments) {
    describeWith(deployment.needs, `on ${deployment.name}`, () => {
      beforeAll(async () => void (await deployment.fresh()));
      body(deployment);
    });
  }
}
