/**
 * A worker as a process of its own, given its queue's settings as JSON. It prints what it is handed and
 * never finishes a "stall". On SIGTERM it closes the queue, and ends only if nothing is left open.
 */
import { SILENT } from "../../src/ports/logger.js";

const settings = { ...JSON.parse(process.argv[2] as string), logger: SILENT };
const queue = settings.queueUrl
  ? (await import("../../src/backends/sqs/queue.js")).openSqsQueue(settings)
  : (await import("../../src/backends/kafka/queue.js")).openKafkaQueue(settings);

queue.consume(async (bodies) => {
  console.log(`handling ${bodies}`);
  if (bodies.includes("stall")) await new Promise(() => {});
});
process.once("SIGTERM", async () => {
  const calls = Promise.allSettled([queue.check(), queue.publish([{ key: "k", id: "last", body: "last" }])]);
  await queue.close();
  await calls;
  process.once("beforeExit", () => console.log("nothing left open"));
});
console.log("started");
