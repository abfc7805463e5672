import {
  boolean,
  duration,
  fraction,
  integer,
  type Kind,
  list,
  oneOf,
  origin,
  secret,
  size,
  text,
  url,
  weight,
} from "./kinds.js";

export interface Definition<Input = never, Value = unknown> {
  kind: Kind<Input, Value>;
  about: string;
  default?: Input;
}

/** Each setting is a library option under this name, and from that a flag and an environment variable. */
export const DEFINITIONS = {
  host: { kind: text("address"), default: "127.0.0.1", about: "The address to listen on" },
  port: { kind: integer(0, 65_535), default: 4180, about: "The port to listen on; 0 picks a free one" },
  processes: {
    kind: integer(1, 64),
    default: 1,
    about: "How many processes a server runs behind its port, to use as many cores",
  },
  adminKey: {
    kind: secret(32),
    about: "The key that may do everything; embedded, one is made on first start and kept in the data folder",
  },
  tokenSecret: { kind: secret(32), about: "Signs tokens; derived from the admin key if not set" },
  tokenWritesPerMinute: {
    kind: integer(1),
    default: 120,
    about: "How many writes one account may make with tokens",
  },
  tokenWorkPerSecond: {
    kind: duration,
    default: "100ms",
    about: "How much of a server's work one account's tokens may take each second",
  },
  corsOrigins: { kind: list(origin), default: "", about: "The origins whose pages may call the server" },
  logLevel: {
    kind: oneOf("info", "warn", "error", "silent"),
    default: "info",
    about: "The least that is logged",
  },

  dataDir: { kind: text("folder"), default: "./fanline-data", about: "The embedded database's folder" },
  databaseUrl: { kind: url("postgres", "postgresql"), about: "Postgres, in place of the embedded database" },
  databaseSchema: {
    kind: text("name"),
    default: "fanline",
    about: "The Postgres schema that holds Fanline's tables",
  },
  redisUrl: {
    kind: url("redis", "rediss"),
    about: "Redis or Valkey, single or Cluster, to hold the inboxes",
  },
  kafkaBrokers: {
    kind: list(text("host:port", /^[^\s/@]+:\d{1,5}$/, "a host:port")),
    default: "",
    about: "Kafka, to carry events to the workers and to your own consumers",
  },
  kafkaTopic: {
    kind: text(
      "name",
      /^(?!\.\.?$)[\w.-]{1,249}$/,
      "up to 249 letters, digits, dots, dashes and underscores",
    ),
    default: "fanline.events",
    about: "The topic of the events",
  },
  kafkaGroup: { kind: text("name"), default: "fanline-workers", about: "The workers' consumer group" },
  kafkaTls: { kind: boolean, about: "Whether to reach Kafka over TLS; if not set, only with SASL plain" },
  kafkaCaFile: {
    kind: text("file"),
    about: "A PEM file with the authority that signed Kafka's certificates",
  },
  kafkaSaslMechanism: {
    kind: oneOf("plain", "scram-sha-256", "scram-sha-512"),
    about: "How to sign in to Kafka",
  },
  kafkaUsername: { kind: text("name"), about: "The SASL user" },
  kafkaPassword: { kind: { ...text("secret"), secret: true }, about: "The SASL password" },
  sqsQueueUrl: { kind: url("https", "http"), about: "An SQS FIFO queue, in place of Kafka" },
  worker: {
    kind: boolean,
    default: true,
    about: "Whether this process also takes a share of the workers' jobs",
  },

  defaultPrivate: {
    kind: boolean,
    default: false,
    about: "Has new accounts start private, on every process, until `fanline default-private false`",
  },
  maxStreams: { kind: integer(1), default: 50_000, about: "How many live streams one server holds open" },
  notificationRetention: { kind: duration, default: "90d", about: "How long a notification is kept" },
  webhookUrl: { kind: url("https", "http"), about: "Where notifications are sent" },
  webhookSecret: {
    kind: secret(24),
    about: "Signs them as Standard Webhooks: whsec_ and 24 to 64 bytes in base64",
  },
  webhookPreviousSecret: { kind: secret(24), about: "Signs them too, while you change the secret" },

  rankWindow: { kind: integer(1, 500), default: 100, about: "How many of the newest posts are ranked" },
  rankEngagement: {
    kind: weight,
    default: 1,
    about: "The weight of a post's reactions, replies and reposts",
  },
  rankAffinity: {
    kind: weight,
    default: 1,
    about: "The weight of the reader's own dealings with the author",
  },
  rankHalfLife: { kind: duration, default: "6h", about: "The age at which a post's score has halved" },
  rankAuthorDecay: {
    kind: fraction,
    default: 0.5,
    about: "What each further post of one author has its score multiplied by",
  },
  scorerTimeout: { kind: duration, default: "200ms", about: "How long a page waits for your own scorer" },
  storyGap: { kind: duration, default: "10m", about: "The longest pause between two posts of one burst" },

  strategy: { kind: oneOf("hybrid", "push", "pull"), default: "hybrid", about: "How posts reach followers" },
  threshold: {
    kind: integer(0),
    default: 10_000,
    about: "With more followers than this, an author is pulled",
  },
  prolificRate: {
    kind: integer(1),
    default: 60,
    about: "Posts a minute above which an author with many followers is pulled",
  },
  lagObjective: {
    kind: duration,
    default: "1s",
    about: "The fan-out lag above which the threshold is lowered for a while",
  },
  routeByCost: {
    kind: boolean,
    default: true,
    about: "Whether, under heavy fan-out, to pull authors who post faster than they are read",
  },
  inboxSize: { kind: integer(1), default: 800, about: "How many posts an inbox holds" },
  inboxTtl: { kind: duration, default: "72h", about: "How long an inbox outlives its last read" },
  cacheMemory: {
    kind: size,
    default: "768MB",
    about: "The budget for all the caches of one server, worker or library",
  },
  inboxMemory: { kind: size, about: "The part of it for inboxes, without Redis; about a third if not set" },
  postCacheMemory: { kind: size, about: "The part of it for posts; a quarter of the rest if not set" },
  logRetention: { kind: duration, default: "72h", about: "How long the change log is kept for subscribers" },
} satisfies Record<string, { kind: Kind<never, unknown>; about: string; default?: unknown }>;

type Definitions = typeof DEFINITIONS;

export type SettingName = keyof Definitions;

export type SettingOptions = { [Name in SettingName]?: Parameters<Definitions[Name]["kind"]["read"]>[0] };

/** Durations are in milliseconds, and sizes in bytes. */
export type Settings = {
  [Name in SettingName]: Definitions[Name] extends { default: unknown }
    ? NonNullable<ReturnType<Definitions[Name]["kind"]["read"]>>
    : ReturnType<Definitions[Name]["kind"]["read"]>;
} & {
  /** Set only in a server's child, which has one part in this many of the server's memory. */
  dividedBy?: number;
};

export const SETTING_NAMES = Object.keys(DEFINITIONS) as SettingName[];

export function flagOf(name: SettingName): string {
  return `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

export function variableOf(name: SettingName): string {
  return `FANLINE_${name.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}
