import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Admin } from "@platformatic/kafka";
import { mavenServer } from "./maven.js";
import { acceptsConnections, freePort, type ManagedProcess, startProcess, tempFolder } from "./process.js";
import { run } from "./programs.js";
import type { Certificates } from "./tls.js";

export const kafkaServer = mavenServer("Kafka", "org.apache.kafka", "kafka_2.13", "4.1.0");

const HOST = "127.0.0.1";
const LOGIN = "org.apache.kafka.common.security";

export type Kafka = ManagedProcess & {
  /** In plain text, with every right. */
  broker: string;
  /** With `tls` only. Over TLS, with every right. */
  tlsBroker: string;
  /** With `tls` only. Over TLS with SASL, where `username` has only the rights that a test grants it. */
  saslBroker: string;
  username: string;
  password: string;
  /** Runs the work on a connection of its own. */
  admin<Result>(work: (admin: Admin) => Promise<Result>): Promise<Result>;
};

/** One process that is both broker and KRaft controller. It does not create topics unasked. */
export async function startKafka({ tls }: { tls?: Certificates } = {}): Promise<Kafka> {
  const cwd = tempFolder("kafka");
  // Compression libraries unpack themselves into Java's temporary folder.
  const java = [`-Djava.io.tmpdir=${cwd}`, ...(await kafkaServer.obtain())];
  const [port, controllerPort, tlsPort, saslPort] = await Promise.all([1, 2, 3, 4].map(freePort));
  const username = "fanline";
  const password = randomBytes(12).toString("hex");
  const broker = `${HOST}:${port}`;
  const tlsBroker = `${HOST}:${tlsPort}`;
  const saslBroker = `localhost:${saslPort}`;
  const listeners = `PLAINTEXT://${broker}${tls ? `,SSL://${tlsBroker},SASL_SSL://${saslBroker}` : ""}`;
  const settings = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "log.dirs": "data",
    listeners: `${listeners.replace("localhost", HOST)},CONTROLLER://${HOST}:${controllerPort}`,
    "advertised.listeners": listeners,
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
    "controller.listener.names": "CONTROLLER",
    "controller.quorum.voters": `1@${HOST}:${controllerPort}`,
    "auto.create.topics.enable": false,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "group.coordinator.append.linger.ms": 0,
    // After a crash, the broker must wait this long for its former self to be given up.
    "broker.session.timeout.ms": 5_000,
    "broker.heartbeat.interval.ms": 250,
    "log.cleaner.enable": false,
    "log.index.size.max.bytes": 65_536,
    "num.network.threads": 1,
    "num.io.threads": 4,
    ...(tls && secured(cwd, tls, username, password)),
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(join(cwd, "server.properties"), lines.join(""));

  const users = [256, 512].map(
    (bits) => `--add-scram=SCRAM-SHA-${bits}=[name=${username},password=${password}]`,
  );
  const clusterId = `--cluster-id=${randomBytes(16).toString("base64url")}`;
  const format = ["kafka.tools.StorageTool", "format", "--config=server.properties", clusterId, ...users];
  await run("java", [...java, ...format], { cwd });

  const admin: Kafka["admin"] = async (work) => {
    // Loading the library takes half a second, which most files that import this one have no need of.
    const { Admin } = await import("@platformatic/kafka");
    const client = new Admin({ clientId: "tests", bootstrapBrokers: [broker], timeout: 30_000 });
    client.connections.on("connecting", ({ connection }) => connection.on("error", () => {}));
    try {
      return await work(client);
    } finally {
      await client.close();
    }
  };
  const server = await startProcess({
    command: "java",
    args: [...java, "kafka.Kafka", "server.properties"],
    cwd,
    ready: async () =>
      (await acceptsConnections(port as number)) &&
      (await admin((client) => client.metadata({ topics: [] }))).brokers.size > 0,
  });
  return Object.assign(server, { broker, tlsBroker, saslBroker, username, password, admin });
}

function secured(cwd: string, tls: Certificates, username: string, password: string) {
  writeFileSync(join(cwd, "keystore.pem"), `${readFileSync(tls.keyFile)}${readFileSync(tls.certFile)}`);
  const scram = `${LOGIN}.scram.ScramLoginModule required;`;
  return {
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": "keystore.pem",
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    "listener.name.sasl_ssl.plain.sasl.jaas.config": `${LOGIN}.plain.PlainLoginModule required user_${username}="${password}";`,
    "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": scram,
    "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
  };
}

/** A name for a topic or group that no other test has used. */
export function freshTopic(): string {
  return `test-${randomBytes(6).toString("hex")}`;
}
