import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import type { BaseOptions, Broker } from "@platformatic/kafka";
import { messageOf, refuseSetting } from "../../model/errors.js";
import type { Logger } from "../../ports/logger.js";

const MECHANISMS = {
  plain: "PLAIN",
  "scram-sha-256": "SCRAM-SHA-256",
  "scram-sha-512": "SCRAM-SHA-512",
} as const;
const DEFAULT_PORT = 9092;

export interface KafkaSettings {
  /** Each is `host` or `host:port`. */
  brokers: string[];
  topic: string;
  group: string;
  /** If not set, it is on for SASL `plain`, which sends the password as it is. */
  tls?: boolean;
  /** PEM certificates to trust in place of the usual authorities. It turns TLS on. */
  caFile?: string;
  sasl?: { mechanism: keyof typeof MECHANISMS; username: string; password: string };
  logger: Logger;
}

/** What every client needs to connect. */
export function connectionOptions({ brokers, tls, caFile, sasl }: KafkaSettings): BaseOptions {
  const bootstrapBrokers = brokers.map(parseBroker);
  return {
    clientId: "fanline",
    bootstrapBrokers,
    ...(((tls ?? sasl?.mechanism === "plain") || caFile) && {
      tls: caFile ? { ca: readCertificates(caFile) } : {},
      // Hosted clusters route by server name, which TLS does not allow to be an address.
      tlsServerName: bootstrapBrokers.every(({ host }) => !isIP(host)),
    }),
    ...(sasl && { sasl: { ...sasl, mechanism: MECHANISMS[sasl.mechanism] } }),
  };
}

function parseBroker(address: string, index: number): Broker {
  const url = URL.parse(`kafka://${address.trim()}`);
  if (!url?.hostname || url.href !== `kafka://${url.host}`) {
    // The text is left out, since it may be a URL with a password.
    refuseSetting(
      `Kafka broker ${index + 1} is not written as host:port, such as kafka.internal:${DEFAULT_PORT}.`,
    );
  }
  return { host: url.hostname.replace(/^\[|]$/g, ""), port: Number(url.port || DEFAULT_PORT) };
}

function readCertificates(caFile: string): Buffer {
  try {
    return readFileSync(caFile);
  } catch (error) {
    refuseSetting(`The Kafka CA file cannot be read: ${messageOf(error)}`);
  }
}
