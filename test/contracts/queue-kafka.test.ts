import {
  AclOperations,
  AclPermissionTypes,
  Consumer,
  Producer,
  Reader,
  ResourcePatternTypes,
  ResourceTypes,
  stringDeserializers,
} from "@platformatic/kafka";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { openKafkaQueue } from "../../src/backends/kafka/queue.js";
import { repairLibrary } from "../../src/backends/kafka/repairs.js";
import type { KafkaSettings } from "../../src/backends/kafka/settings.js";
import { SILENT } from "../../src/ports/logger.js";
import type { Queue } from "../../src/ports/queue.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { bodiesOf, byKey, collect, gate, message, numbered } from "../support/queues.js";
import { describeWith } from "../support/servers/available.js";
import { freshTopic, type Kafka, kafkaServer, startKafka } from "../support/servers/kafka.js";
import { freePort, waitUntil } from "../support/servers/process.js";
import { startProxy } from "../support/servers/proxy.js";
import { type Certificates, createCertificates, openssl } from "../support/servers/tls.js";
import { queueContract } from "./queue.js";

type Settings = Omit<KafkaSettings, "logger">;
type Open = (settings: Settings) => Queue;

let kafka: Kafka;
let certificates: Certificates;

const fresh = (server = kafka): Settings => ({
  brokers: [server.broker],
  topic: freshTopic(),
  group: freshTopic(),
  tls: false,
});
const asClient = () => ({ clientId: "tests", bootstrapBrokers: [kafka.broker], timeout: 30_000 });

async function withTopic(configs: { name: string; value: string }[] = []): Promise<Settings> {
  const settings = fresh();
  await kafka.admin((admin) => admin.createTopics({ topics: [settings.topic], partitions: 1, configs }));
  return settings;
}

it.each([
  [{ brokers: ["127.0.0.1:9", "127.0.0.1:99999"] }, "broker 2 is not written as host:port"],
  [{ brokers: ["kafka://ada:secret@127.0.0.1:9"] }, /^(?!.*secret).*host:port/],
  [{ caFile: "missing.pem" }, "missing.pem"],
])("refuses the Kafka setting %j", (change, reason) => {
  const valid = { brokers: ["127.0.0.1:9"], topic: "events", group: "workers", tls: false, logger: SILENT };
  const open = () => openKafkaQueue({ ...valid, ...change });
  expect(open).toThrow(reason);
  expect(open).toThrow(expect.objectContaining({ code: "invalid_setting" }));
});

it.each(["two words", ".."])("refuses the topic %j", (kafkaTopic) => {
  expect(() => resolveSettings({ kafkaTopic }, {})).toThrow(/^kafkaTopic .* must be/);
});

it("reads past the tagged fields in a broker's answer", () => {
  repairLibrary();
  const reader = Reader.from(Buffer.from([2, 0, 3, 7, 7, 7, 1, 1, 7, 42]));
  reader.readTaggedFields();
  expect(reader.readInt8()).toBe(42);
});

describeWith([kafkaServer, openssl], "the Kafka queue", () => {
  beforeAll(async () => {
    certificates = await createCertificates();
    kafka = await startKafka({ tls: certificates });
  });
  afterAll(() => kafka?.kill());

  queueContract<Settings, Kafka>({
    startSpare: startKafka,
    create: async (spare) => fresh(spare),
    open: (settings) => openKafkaQueue({ ...settings, logger: SILENT }),
    ownCases(open) {
      otherClientCases(open);
      topicChangeCases(open);
      securityCases(open);
    },
  });

  // After the contract, whose other clients would be overheard.
  it("takes none of the broker's fetch sessions", async ({ onTestFinished }) => {
    const fetches = vi.spyOn(Consumer.prototype, "fetch");
    const queue = openKafkaQueue({ ...fresh(), logger: SILENT });
    onTestFinished(() => queue.close());
    await queue.publish([message("one")]);
    await collect(queue).until("one");
    const answers = fetches.mock.settledResults.filter(({ type }) => type === "fulfilled");
    expect(new Set(answers.map(({ value }) => value.sessionId))).toEqual(new Set([0]));
  });
});

function otherClientCases(open: Open): void {
  it("lets another group read the same messages, partitioned as the Java client would", async () => {
    // What Kafka 4.1's BuiltInPartitioner gives for 12 partitions.
    const partitions = { a: 4, ab: 2, ada: 5, alan: 10, grace: 6, zoë: 0, 日本語: 10, "🙂": 3 };
    const keys = Object.keys(partitions);
    const settings = fresh();
    const queue = open(settings);
    await queue.publish(keys.map((key) => message(`by ${key}`, key)));
    const worker = collect(queue);
    await worker.untilCount(keys.length);
    await worker.stop();

    const analytics = new Consumer({
      ...asClient(),
      groupId: freshTopic(),
      deserializers: stringDeserializers,
    });
    const stream = await analytics.consume({ topics: [settings.topic], mode: "earliest", maxWaitTime: 200 });
    const read = await stream.take(keys.length).toArray();
    await analytics.close(true);
    expect(Object.fromEntries(read.map(({ key, partition }) => [key, partition]))).toEqual(partitions);
    expect(read.map(({ value }) => value).sort()).toEqual(worker.seen.sort());
  });

  it("passes over null values, and hands on bytes that are not UTF-8", async () => {
    const settings = await withTopic();
    const queue = open(settings);
    await queue.publish([message("first")]);
    const producer = new Producer(asClient());
    const values = [undefined, Buffer.from([0x61, 0xff])];
    const messages = values.map((value) => ({ topic: settings.topic, value }));
    await producer.send({ messages, compression: "snappy" });
    await producer.close();
    await queue.publish([message("last")]);
    const worker = collect(queue);
    await worker.until("last");
    expect(worker.seen).toEqual(["first", "a\ufffd", "last"]);
  });

  it.each(["gzip", "snappy", "lz4", "zstd"])("reads %s as Kafka itself writes it", async (value) => {
    const queue = open(await withTopic([{ name: "compression.type", value }]));
    const messages = numbered(200, 1, { padding: 1_000 });
    await queue.publish(messages);
    const worker = collect(queue);
    await worker.untilCount(messages.length);
    expect(worker.seen).toEqual(bodiesOf(messages));
  });

  it("is not held up by listed brokers that hang or are down", async ({ onTestFinished }) => {
    const hung = await startProxy(await freePort());
    hung.blackHole();
    onTestFinished(hung.close);
    const others = [hung.port, await freePort()].map((port) => `127.0.0.1:${port}`);
    const queue = open({ ...fresh(), brokers: [...others, kafka.broker] });
    await queue.publish([message("hello")]);
    await collect(queue).until("hello");
  });

  it("gives a new worker its share while another is busy, and the busy one then goes on", async () => {
    const queue = open(fresh());
    const stuck = gate();
    const busy = collect(queue, () => stuck.opened);
    await queue.publish([message("slow")]);
    await busy.until("slow");
    await queue.publish(numbered(100, 100));
    const newcomer = collect(queue);
    await newcomer.untilCount(2);
    stuck.open();
    await waitUntil("both shares", () => new Set([...busy.seen, ...newcomer.seen]).size === 101);
    expect(busy.seen.length).toBeGreaterThan(1);
  });

  it("loses nothing as workers come and go", async () => {
    const queue = open(fresh());
    const published: string[] = [];
    const seen = new Set<string>();
    const join = () => collect(queue, (bodies) => bodies.map((body) => seen.add(body)));
    const workers = [join()];
    for (const step of ["join", "join", "leave", "join", "leave"]) {
      const messages = numbered(500, 50, { from: published.length });
      published.push(...bodiesOf(messages));
      await queue.publish(messages);
      if (step === "join") workers.push(join());
      else await workers.shift()?.stop();
      await waitUntil("everything so far", () => seen.size === published.length);
    }
    expect(byKey(seen)).toEqual(byKey(published));
  });
}

function topicChangeCases(open: Open): void {
  it("makes a deleted topic again, and commits no offset of the old one to it", async () => {
    const settings = fresh();
    const queue = open(settings);
    await queue.publish([message("old"), message("old")]);
    const busy = gate();
    const worker = collect(queue, () => busy.opened);
    await worker.until("old");
    await kafka.admin(async (admin) => {
      await admin.deleteTopics({ topics: [settings.topic] });
      await waitUntil("the topic to go", async () => !(await admin.listTopics()).includes(settings.topic));
    });
    await queue.check();
    await queue.publish(["one", "two", "three"].map((body) => message(body)));
    busy.open();
    await worker.until("three");
    expect(worker.seen).toEqual(["old", "old", "one", "two", "three"]);
  });

  it("takes up partitions that are added", async () => {
    const settings = await withTopic();
    const worker = collect(open(settings));
    await open(settings).publish([message("before")]);
    await worker.until("before");
    await kafka.admin(async (admin) => {
      await admin.createPartitions({ topics: [{ name: settings.topic, count: 4, assignments: null }] });
      await waitUntil("the partitions", async () => {
        const { topics } = await admin.metadata({ topics: [settings.topic], forceUpdate: true });
        return topics.get(settings.topic)?.partitionsCount === 4;
      });
    });
    await open(settings).publish(numbered(40, 40));
    await worker.untilCount(41);
  });

  it("goes on from the earliest message once its offset has expired", async () => {
    const settings = await withTopic();
    const queue = open(settings);
    await queue.publish([message("read")]);
    const first = collect(queue);
    await first.until("read");
    await first.stop();
    await queue.publish([message("expired"), message("kept")]);
    const topics = [{ name: settings.topic, partitions: [{ partition: 0, offset: 2n }] }];
    await kafka.admin((admin) => admin.deleteRecords({ topics }));
    const second = collect(queue);
    await second.until("kept");
    expect(second.seen).toEqual(["kept"]);
  });
}

function securityCases(open: Open): void {
  const overTls = () => ({ brokers: [kafka.tlsBroker], tls: true, caFile: certificates.caFile });
  const asUser = (mechanism: "plain" | "scram-sha-256" | "scram-sha-512", password = kafka.password) => ({
    ...overTls(),
    brokers: [kafka.saslBroker],
    sasl: { mechanism, username: kafka.username, password },
  });
  const grant = (
    type: keyof typeof ResourceTypes,
    resourceName: string,
    operation: keyof typeof AclOperations,
  ) =>
    kafka.admin((admin) =>
      admin.createAcls({
        creations: [
          {
            resourceType: ResourceTypes[type],
            resourceName,
            resourcePatternType: ResourcePatternTypes.LITERAL,
            principal: `User:${kafka.username}`,
            host: "*",
            operation: AclOperations[operation],
            permissionType: AclPermissionTypes.ALLOW,
          },
        ],
      }),
    );
  const roundTrip = async (queue: Queue) => {
    await waitUntil("the rights to apply", () => queue.publish([message("hello")]).then(() => true));
    await collect(queue).until("hello");
  };
  const refusal = (queue: Queue) => queue.check().catch((error) => error);

  it("works over TLS, and trusts no unknown authority", async () => {
    await roundTrip(open({ ...fresh(), ...overTls() }));
    expect(await refusal(open({ ...fresh(), ...overTls(), caFile: undefined }))).toMatchObject({
      code: "unavailable",
      message: expect.stringContaining("certificate"),
    });
  });

  it.each(["plain", "scram-sha-256", "scram-sha-512"] as const)(
    "signs in with %s, needing only to read and write",
    async (mechanism) => {
      const settings = await withTopic();
      await grant("GROUP", settings.group, "READ");
      await grant("TOPIC", settings.topic, "READ");
      await grant("TOPIC", settings.topic, "WRITE");
      await roundTrip(open({ ...settings, ...asUser(mechanism) }));

      const error = await refusal(open({ ...settings, ...asUser(mechanism, "wrong-password") }));
      expect(error.message).toContain("SASL authentication failed");
      expect(error.message).not.toContain("wrong-password");
    },
  );

  it("says when it may not create a missing topic, and creates it once it may", async () => {
    const settings = fresh();
    const queue = open({ ...settings, ...asUser("plain") });
    await grant("TOPIC", settings.topic, "WRITE");
    await waitUntil("the reason", async () => /missing.*AUTHORIZATION/.test((await refusal(queue)).message));
    await grant("TOPIC", settings.topic, "CREATE");
    await waitUntil("the topic", () => queue.check().then(() => true));
  });
}
