import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, it, type TestContext } from "vitest";
import { openSqsQueue } from "../../src/backends/sqs/queue.js";
import { SILENT } from "../../src/ports/logger.js";
import { numbered } from "../support/queues.js";
import { SQS_ENVIRONMENT } from "../support/servers/sqs.js";

/** ElasticMQ never throttles, so this stands in: it refuses the first calls with this error, and takes the rest. */
async function queueRefusing(test: TestContext, calls: number, error: string) {
  Object.assign(process.env, SQS_ENVIRONMENT);
  const taken: unknown[] = [];
  let refusalsLeft = calls;
  const server = createServer(async (request, response) => {
    const { Entries } = (await json(request)) as { Entries: unknown[] };
    if (refusalsLeft-- > 0) return void response.writeHead(400).end(JSON.stringify({ __type: error }));
    taken.push(...Entries);
    response.end(JSON.stringify({ Successful: [], Failed: [] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const queueUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/000000000000/events.fifo`;
  const queue = openSqsQueue({ queueUrl, logger: SILENT });
  test.onTestFinished(() => queue.close().then(() => void server.close()));
  return { queue, taken };
}

it("finishes a publish that SQS throttles for longer than the SDK would wait", async (test) => {
  const { queue, taken } = await queueRefusing(test, 3, "ThrottlingException");
  await queue.publish(numbered(10, 10));
  expect(taken).toHaveLength(10);
});

it("reports any other refusal at once", async (test) => {
  const { queue } = await queueRefusing(test, 1, "AccessDenied");
  await expect(queue.publish(numbered(10, 10))).rejects.toThrow("AccessDenied");
});
