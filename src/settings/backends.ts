import type { Status } from "../model/status.js";
import type { Settings } from "./definitions.js";

/** The backends that these settings choose. */
export function backendsOf({
  databaseUrl,
  redisUrl,
  kafkaBrokers,
  sqsQueueUrl,
}: Settings): Status["backends"] {
  return {
    database: databaseUrl ? "postgres" : "sqlite",
    cache: redisUrl ? "redis" : "memory",
    queue: sqsQueueUrl ? "sqs" : kafkaBrokers.length > 0 ? "kafka" : undefined,
  };
}
