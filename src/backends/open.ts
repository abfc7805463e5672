import type { Clock } from "../model/clock.js";
import { FanlineError } from "../model/errors.js";
import type { InboxCache } from "../ports/inbox-cache.js";
import type { Logger } from "../ports/logger.js";
import type { NotificationStore } from "../ports/notification-store.js";
import type { Queue } from "../ports/queue.js";
import type { Store } from "../ports/store.js";
import { cacheBudgets } from "../settings/budgets.js";
import type { Settings } from "../settings/definitions.js";
import { MemoryCache } from "./memory/cache.js";
import type { Driver } from "./sql/driver.js";
import { MIGRATIONS } from "./sql/migrations/index.js";
import { sqlNotifications } from "./sql/notifications/store.js";
import { sqlStore } from "./sql/sql-store.js";

// Each backend is imported when it is used, so that a process pays to load only its own.

export async function openDriver(
  { databaseUrl, databaseSchema, dataDir, dividedBy }: Settings,
  logger: Logger,
): Promise<Driver> {
  if (!databaseUrl) return (await import("./sqlite/driver.js")).openSqliteDriver(dataDir, dividedBy);
  const { openPostgresDriver } = await import("./postgres/driver.js");
  return openPostgresDriver({ url: databaseUrl, schema: databaseSchema, logger });
}

/** Opens the database and brings its format up to date. */
export async function openStore(
  settings: Settings,
  logger: Logger,
): Promise<{ store: Store; notificationStore: NotificationStore; migrated: { from: number; to: number } }> {
  const driver = await openDriver(settings, logger);
  try {
    return {
      migrated: await driver.migrate(MIGRATIONS),
      store: sqlStore(driver),
      notificationStore: sqlNotifications(driver),
    };
  } catch (error) {
    await driver.close();
    throw error;
  }
}

export async function openCache(settings: Settings, clock: Clock, logger: Logger): Promise<InboxCache> {
  const limits = { size: settings.inboxSize, ttlMs: settings.inboxTtl };
  if (!settings.redisUrl)
    return new MemoryCache({ ...limits, budgetBytes: cacheBudgets(settings).inboxes }, clock);
  return (await import("./redis/cache.js")).openRedisCache({ url: settings.redisUrl, limits, logger });
}

/** The queues' clients are optional peers, so that those who use no queue install neither. */
function lacking(queue: string, client: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new FanlineError("invalid_setting", `${queue} needs its client: run npm install ${client}`);
  };
}

async function openSqs(queueUrl: string, logger: Logger): Promise<Queue> {
  const { openSqsQueue } = await import("./sqs/queue.js").catch(lacking("SQS", "@aws-sdk/client-sqs"));
  return openSqsQueue({ queueUrl, logger });
}

export async function openQueue(settings: Settings, logger: Logger): Promise<Queue | undefined> {
  if (settings.sqsQueueUrl) return openSqs(settings.sqsQueueUrl, logger);
  if (settings.kafkaBrokers.length === 0) return undefined;
  const {
    kafkaSaslMechanism: mechanism,
    kafkaUsername: username = "",
    kafkaPassword: password = "",
  } = settings;
  const { openKafkaQueue } = await import("./kafka/queue.js").catch(
    lacking("Kafka", "@platformatic/kafka@1.35"),
  );
  return openKafkaQueue({
    brokers: settings.kafkaBrokers,
    topic: settings.kafkaTopic,
    group: settings.kafkaGroup,
    tls: settings.kafkaTls,
    caFile: settings.kafkaCaFile,
    sasl: mechanism && { mechanism, username, password },
    logger,
  });
}
