import { refuseSetting } from "../model/errors.js";
import {
  DEFINITIONS,
  type Definition,
  flagOf,
  SETTING_NAMES,
  type SettingName,
  type Settings,
  variableOf,
} from "./definitions.js";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Kubernetes sets NAME_PORT to such an address for each Service, so one named "fanline" sets FANLINE_PORT. */
const SERVICE_LINK = /_PORT=(tcp|udp|sctp):\/\/\S+:\d+$/;

/** The setting's variable, if a person set it. An empty one is how compose files and shells say "not set". */
export function variableIn(environment: Environment, name: SettingName): string | undefined {
  const variable = variableOf(name);
  const value = environment[variable];
  return value && !SERVICE_LINK.test(`${variable}=${value}`) ? value : undefined;
}

function read(name: SettingName, option: unknown, environment: Environment): unknown {
  const { kind, default: fallback } = DEFINITIONS[name] as Definition<unknown>;
  const input = option ?? variableIn(environment, name) ?? fallback;
  if (input === undefined) return undefined;
  const got = kind.secret ? "" : `, not ${JSON.stringify(String(input))}`;
  return (
    kind.read(input) ??
    refuseSetting(`${name} (${flagOf(name)}, ${variableOf(name)}) must be ${kind.expects}${got}`)
  );
}

function checkTogether(settings: Settings): void {
  const { databaseUrl, redisUrl, kafkaBrokers, sqsQueueUrl } = settings;
  const { kafkaSaslMechanism, kafkaUsername, kafkaPassword } = settings;
  if (kafkaBrokers.length > 0 && sqsQueueUrl)
    refuseSetting("Set FANLINE_KAFKA_BROKERS or FANLINE_SQS_QUEUE_URL, not both");
  if (!databaseUrl && (redisUrl || kafkaBrokers.length > 0 || sqsQueueUrl)) {
    refuseSetting(
      "Redis, Kafka and SQS need Postgres: set FANLINE_DATABASE_URL too, or unset them to run embedded",
    );
  }
  if (!settings.webhookUrl !== !settings.webhookSecret)
    refuseSetting("Set FANLINE_WEBHOOK_URL and FANLINE_WEBHOOK_SECRET together");
  if (sqsQueueUrl && !redisUrl)
    refuseSetting("SQS feeds workers that fill Redis: set FANLINE_REDIS_URL too, or unset SQS");
  const { cacheMemory, inboxMemory = 0, postCacheMemory = 0 } = settings;
  if (inboxMemory + postCacheMemory >= cacheMemory) {
    refuseSetting(
      "FANLINE_INBOX_MEMORY and FANLINE_POST_CACHE_MEMORY are parts of FANLINE_CACHE_MEMORY, and leave " +
        "nothing of it for the other caches: raise it",
    );
  }
  const sasl = [kafkaSaslMechanism, kafkaUsername, kafkaPassword].filter(Boolean).length;
  if (sasl !== 0 && sasl !== 3) {
    refuseSetting(
      "Set FANLINE_KAFKA_SASL_MECHANISM, FANLINE_KAFKA_USERNAME and FANLINE_KAFKA_PASSWORD together",
    );
  }
}

/** An option or flag wins over its environment variable, and that over the default. */
export function resolveSettings(
  options: Readonly<Record<string, unknown>>,
  environment: Environment,
): Settings {
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(DEFINITIONS, name));
  if (unknown)
    refuseSetting(`There is no setting ${JSON.stringify(unknown)}. There are: ${SETTING_NAMES.join(", ")}`);
  const entries = SETTING_NAMES.map((name) => [name, read(name, options[name], environment)]);
  const settings = Object.fromEntries(entries) as Settings;
  checkTogether(settings);
  return settings;
}
