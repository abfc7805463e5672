import { afterAll, beforeAll, describe, it } from "vitest";
import { describeWith } from "../support/servers/available.js";
import { type Kafka, kafkaServer, startKafka } from "../support/servers/kafka.js";
import { type PgBouncer, pgBouncerServer, startPgBouncer } from "../support/servers/pgbouncer.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { startProxy } from "../support/servers/proxy.js";
import { type RedisServer, redisServer, startRedis } from "../support/servers/redis.js";
import { type RedisCluster, startRedisCluster } from "../support/servers/redis-cluster.js";
import { SQS_ENVIRONMENT, type Sqs, sqsServer, startSqs } from "../support/servers/sqs.js";
import { Deployment } from "./deployment.js";
import { postgresCrashes, postgresHangs, postgresRestored } from "./postgres-faults.js";
import { serverKilled, serverKilledInRebuilds, workersKilled } from "./process-faults.js";
import { brokerRestarts } from "./queue-faults.js";
import { clusterFaults, type NamedRedis, singleRedisFaults } from "./redis-faults.js";
import { trial } from "./trial.js";

const redisAt = ({ port }: { port: number }) => ({ FANLINE_REDIS_URL: `redis://127.0.0.1:${port}` });

// Much of a trial is waiting for a lease or a timeout, so the deployments run side by side.
describe.concurrent("real processes", () => {
  describeWith([postgresServer, redisServer], "Postgres and Redis", () => {
    let redis: NamedRedis;
    let deployment: Deployment;

    beforeAll(async () => {
      const [postgres, primary] = await Promise.all([startPostgres(), startRedis()]);
      redis = {
        primary,
        forServers: await startProxy(primary.port),
        forWorkers: await startProxy(primary.port),
      };
      const [environment, workerEnvironment] = [redis.forServers, redis.forWorkers].map(redisAt);
      deployment = await Deployment.start({ postgres, environment, workerEnvironment });
    });
    afterAll(async () => {
      await deployment.stop();
      const { primary, forServers, forWorkers } = redis;
      await Promise.all([deployment.postgres.stop(), primary.stop(), forServers.close(), forWorkers.close()]);
    });

    // First, so that both databases give out the same account keys and log positions.
    it.sequential("shares Redis with another database", async () => {
      const environment = redisAt(redis.primary);
      const other = await Deployment.start({
        postgres: deployment.postgres,
        environment,
        servers: 1,
        workers: 0,
      });
      const nothing = { name: "nothing", inflict: async () => {} };
      try {
        await Promise.all([trial(deployment, nothing, "one"), trial(other, nothing, "other")]);
      } finally {
        await other.stop();
      }
    });

    for (const fault of [
      workersKilled,
      serverKilledInRebuilds(() => redis.primary),
      ...singleRedisFaults(() => redis),
      postgresCrashes,
      postgresRestored,
    ]) {
      it.sequential(fault.name, () => trial(deployment, fault));
    }
  });

  describeWith([postgresServer], "Postgres alone", () => {
    let deployment: Deployment;
    beforeAll(async () => {
      deployment = await Deployment.start({ postgres: await startPostgres(), workers: 0 });
    });
    afterAll(() => Promise.all([deployment.stop(), deployment.postgres.stop()]));
    for (const fault of [serverKilled, postgresHangs, postgresRestored])
      it.sequential(fault.name, () => trial(deployment, fault));
  });

  describeWith(
    [postgresServer, pgBouncerServer, redisServer, kafkaServer],
    "PgBouncer, Redis Cluster and Kafka",
    () => {
      let pooler: PgBouncer;
      let cluster: RedisCluster;
      let kafka: Kafka;
      let deployment: Deployment;
      beforeAll(async () => {
        const postgres = await startPostgres();
        [pooler, cluster, kafka] = await Promise.all([
          startPgBouncer(postgres),
          startRedisCluster(),
          startKafka(),
        ]);
        const environment = {
          FANLINE_DATABASE_URL: pooler.url,
          FANLINE_REDIS_URL: cluster.url,
          FANLINE_KAFKA_BROKERS: kafka.broker,
        };
        deployment = await Deployment.start({ postgres, environment });
      });
      afterAll(() =>
        Promise.all([
          deployment.stop(),
          deployment.postgres.stop(),
          pooler.kill(),
          cluster.stop(),
          kafka.kill(),
        ]),
      );
      for (const fault of [
        ...clusterFaults(() => cluster),
        postgresCrashes,
        brokerRestarts("Kafka", () => kafka),
        workersKilled,
      ]) {
        it.sequential(fault.name, () => trial(deployment, fault));
      }
    },
  );

  describeWith([postgresServer, redisServer, sqsServer], "Redis and SQS", () => {
    let redis: RedisServer;
    let sqs: Sqs;
    let deployment: Deployment;
    beforeAll(async () => {
      const postgres = await startPostgres();
      [redis, sqs] = await Promise.all([startRedis(), startSqs()]);
      const environment = {
        ...SQS_ENVIRONMENT,
        FANLINE_REDIS_URL: redis.url,
        FANLINE_SQS_QUEUE_URL: await sqs.createQueue(),
      };
      deployment = await Deployment.start({ postgres, environment });
    });
    afterAll(() => Promise.all([deployment.stop(), deployment.postgres.stop(), redis.stop(), sqs.kill()]));
    for (const fault of [brokerRestarts("SQS", () => sqs), workersKilled])
      it.sequential(fault.name, () => trial(deployment, fault));
  });
});
