import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, expect, it } from "vitest";
import { parseQueueUrl } from "../../src/backends/sqs/address.js";
import { openSqsQueue } from "../../src/backends/sqs/queue.js";
import { SILENT } from "../../src/ports/logger.js";
import type { Queue } from "../../src/ports/queue.js";
import { bodiesOf, byKey, collect, message, numbered } from "../support/queues.js";
import { describeWith } from "../support/servers/available.js";
import { type Sqs, sqsServer, startSqs } from "../support/servers/sqs.js";
import { queueContract } from "./queue.js";

let sqs: Sqs;

it.each([
  ["sqs.eu-west-1.amazonaws.com", "eu-west-1"],
  ["sqs-fips.us-gov-west-1.amazonaws.com", "us-gov-west-1"],
  ["sqs.cn-north-1.amazonaws.com.cn", "cn-north-1"],
  ["sqs.ap-south-2.api.aws", "ap-south-2"],
  ["vpce-0a1b-c2d3.sqs.eu-north-1.vpce.amazonaws.com", "eu-north-1"],
  ["sa-east-1.queue.amazonaws.com", "sa-east-1"],
  ["queue.amazonaws.com", "us-east-1"],
])("reads the region from %s", (host, region) => {
  const address = parseQueueUrl(`https://${host}/123456789012/events.fifo`);
  expect(address.config).toMatchObject({ region });
});

it.each([
  ["http://127.0.0.1:9/000000000000/events", "FIFO"],
  ["events.fifo", "must look like"],
  ["arn:aws:sqs:eu-west-1:123456789012:events.fifo", "must look like"],
])("refuses the queue URL %s", (queueUrl, reason) => {
  expect(() => openSqsQueue({ queueUrl, logger: SILENT })).toThrow(
    expect.objectContaining({ code: "invalid_setting", message: expect.stringContaining(reason) }),
  );
});

describeWith([sqsServer], "the SQS queue", () => {
  beforeAll(async () => {
    sqs = await startSqs({ durable: false });
  });
  afterAll(() => sqs?.kill());

  queueContract({
    startSpare: startSqs,
    create: async (server = sqs) => ({ queueUrl: await server.createQueue() }),
    open: (settings) => openSqsQueue({ ...settings, logger: SILENT }),
    ownCases,
  });
});

function ownCases(open: (settings: { queueUrl: string }) => Queue): void {
  it("drops what is published again", async () => {
    const queue = open({ queueUrl: await sqs.createQueue() });
    for (const messages of [[message("one")], [message("two"), message("three")]]) {
      await queue.publish(messages);
      await queue.publish(messages);
    }
    await queue.publish([message("last")]);
    const worker = collect(queue);
    await worker.until("last");
    expect(worker.seen).toEqual(["one", "two", "three", "last"]);
  });

  it("hands on other senders' messages as they are", async () => {
    const queueUrl = await sqs.createQueue();
    const bodies = ["not JSON", '{"type":"other"}', "[1]"];
    for (const [index, MessageBody] of bodies.entries()) {
      const ids = { MessageGroupId: "other", MessageDeduplicationId: String(index) };
      await sqs.client.sendMessage({ QueueUrl: queueUrl, MessageBody, ...ids });
    }
    const worker = collect(open({ queueUrl }));
    await worker.untilCount(bodies.length);
    expect(worker.seen).toEqual(bodies);
  });

  it("says when the queue does not exist", async () => {
    const queue = open({ queueUrl: `http://127.0.0.1:${sqs.port}/000000000000/missing.fifo` });
    await expect(queue.check()).rejects.toMatchObject({
      code: "unavailable",
      message: expect.stringContaining("QueueDoesNotExist"),
    });
  });

  it("keeps each key's order when part of a batch is refused", async ({ onTestFinished }) => {
    const queueUrl = await sqs.createQueue();
    let refusalsLeft = 4;
    const front = await refusingFront((group) => group === "author-0" && refusalsLeft-- > 0);
    onTestFinished(() => void front.close());
    const { port } = front.address() as AddressInfo;
    const flaky = open({ queueUrl: `http://127.0.0.1:${port}${new URL(queueUrl).pathname}` });
    const messages = numbered(750, 3);
    await expect(flaky.publish(messages)).rejects.toMatchObject({ code: "unavailable" });
    await flaky.publish(messages);
    const worker = collect(open({ queueUrl }));
    await worker.untilCount(messages.length);
    expect(byKey(worker.seen)).toEqual(byKey(bodiesOf(messages)));
  });
}

/** Passes batches on to the server but for some entries, which it reports as failed, as SQS may. */
async function refusingFront(refuses: (group: string) => boolean) {
  const front = createServer(async (request, response) => {
    const { QueueUrl, Entries } = (await json(request)) as {
      QueueUrl: string;
      Entries: { Id: string; MessageGroupId: string; MessageBody: string }[];
    };
    const refused = Entries.filter((entry) => refuses(entry.MessageGroupId));
    const passed = Entries.filter((entry) => !refused.includes(entry));
    const sent = passed.length > 0 && (await sqs.client.sendMessageBatch({ QueueUrl, Entries: passed }));
    const Failed = refused.map(({ Id }) => ({ Id, SenderFault: false, Code: "InternalError" }));
    response.end(JSON.stringify({ Successful: sent ? sent.Successful : [], Failed }));
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  return front;
}
