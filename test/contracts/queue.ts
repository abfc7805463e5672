import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, it } from "vitest";
import type { Queue } from "../../src/ports/queue.js";
import { bodiesOf, byKey, collect, gate, message, numbered, startQueueWorker } from "../support/queues.js";
import { type ManagedProcess, waitUntil } from "../support/servers/process.js";

/** Past Kafka's session and rebalance timeouts, and past the time for which SQS hides a message. */
const LONG_HANDLER_MS = 17_000;

export interface QueueBackend<Settings extends object, Server extends ManagedProcess> {
  /** A second server, to break while the other cases run. */
  startSpare(): Promise<Server>;
  /** The settings of a new, empty queue. They survive JSON. */
  create(spare?: Server): Promise<Settings>;
  open(settings: Settings): Queue;
  /** The backend's own cases, to run beside the contract's. Queues from `open` are closed afterwards. */
  ownCases(open: (settings: Settings) => Queue): void;
}

export function queueContract<Settings extends object, Server extends ManagedProcess>(
  backend: QueueBackend<Settings, Server>,
): void {
  const opened: Queue[] = [];
  const open = (settings: Settings): Queue => {
    const queue = backend.open(settings);
    opened.push(queue);
    return queue;
  };
  const fresh = async (): Promise<Queue> => open(await backend.create());

  describe.concurrent("the contract", () => {
    afterAll(() => Promise.all(opened.map((queue) => queue.close())));

    it("reports a hang and then a crash, closes cleanly, and recovers by itself", async ({
      onTestFinished,
    }) => {
      const server = await backend.startSpare();
      onTestFinished(() => server.kill());
      const [settings, lateSettings, apart] = await Promise.all([
        backend.create(server),
        backend.create(server),
        backend.create(server),
      ]);
      const queue = open(settings);
      const worker = collect(queue);
      const child = await startQueueWorker(apart);
      await queue.publish([message("before")]);
      await open(apart).publish([message("hello")]);
      await open(lateSettings).publish([message("waiting")]);
      await worker.until("before");
      await waitUntil("the process to be at work", () => child.output.includes("handling hello"));
      const expectUnavailable = async (...queues: Queue[]) => {
        const calls = queues.flatMap((each) => [each.check(), each.publish([message("unsure", "grace")])]);
        for (const outcome of await Promise.allSettled(calls)) {
          expect(outcome).toMatchObject({ reason: { code: "unavailable" } });
        }
      };

      server.pause();
      await Promise.all([expectUnavailable(queue), child.stop()]);
      expect(child.output).toContain("nothing left open");

      await server.kill();
      const late = open(lateSettings);
      const lateWorker = collect(late);
      await expectUnavailable(queue, late);

      await server.start();
      const after = [message("after")];
      await waitUntil("publishing to work", () => queue.publish(after).then(() => true));
      await Promise.all([worker.until("after"), lateWorker.until("waiting"), queue.check()]);
    });

    it("lets a handler outlast every timeout, keeps its messages from others, and goes on", async () => {
      const queue = await fresh();
      const slowOn = (bodies: string[]) => bodies.includes("slow") && sleep(LONG_HANDLER_MS);
      const workers = [collect(queue, slowOn), collect(queue, slowOn)];
      await untilSharing(queue, workers);
      await queue.publish([message("slow")]);
      await Promise.any(workers.map((worker) => worker.until("slow")));
      await queue.publish([message("after")]);
      await Promise.any(workers.map((worker) => worker.until("after")));
      const seen = workers.flatMap((worker) => worker.seen);
      expect(seen.filter((body) => !body.startsWith("author")).sort()).toEqual(["after", "slow"]);
    });

    it("gives a killed worker's unfinished messages to another", async () => {
      const settings = await backend.create();
      const queue = open(settings);
      await queue.publish([message("stall")]);
      const doomed = await startQueueWorker(settings);
      await waitUntil("the worker to stall", () => doomed.output.includes("handling stall"));
      await doomed.kill();
      const heir = collect(queue);
      await queue.publish([message("next")]);
      await heir.until("next");
      expect(heir.seen).toEqual(["stall", "next"]);
    });

    it("delivers a backlog once, in each key's order, in bounded batches, one at a time", async () => {
      const queue = await fresh();
      const manyKeys = numbered(1_000, 300, { padding: 1_900 });
      const oneKey = numbered(1_000, 1, { from: 1_000, padding: 1_900 });
      const small = numbered(2_500, 3, { from: 2_000 });
      for (const messages of [manyKeys, oneKey, small]) await queue.publish(messages);
      let running = 0;
      const calls: { size: number; running: number }[] = [];
      const worker = collect(queue, async (bodies) => {
        calls.push({ size: bodies.length, running: ++running });
        await sleep(1);
        running--;
      });
      await worker.untilCount(4_500);
      expect(byKey(worker.seen)).toEqual(byKey(bodiesOf([...manyKeys, ...oneKey, ...small])));
      expect(calls.filter((call) => call.size < 1 || call.size > 1_000 || call.running > 1)).toEqual([]);
    });

    it("carries any text in keys and bodies", async () => {
      const queue = await fresh();
      const texts = ["", " ", "zoë 日本語 🙂", "\0\b\ufffe\uffff", '["a"]', "\r\n<&>", "k".repeat(256)];
      await queue.publish([]);
      await queue.publish(texts.map((text) => message(text, text)));
      const worker = collect(queue);
      await worker.untilCount(texts.length);
      expect(worker.seen.toSorted()).toEqual(texts.toSorted());
    });

    it("delivers again what the handler rejects, ahead of later messages of the key", async () => {
      const queue = await fresh();
      await queue.publish([message("first")]);
      let failures = 0;
      const worker = collect(queue, async () => {
        if (++failures > 2) return;
        if (failures === 1) await queue.publish([message("second")]);
        throw new Error("The store is down.");
      });
      await worker.until("second");
      expect(worker.seen).toEqual(["first", "first", "first", "second"]);
    });

    it("waits for the handler when stopping, and acknowledges its work", async () => {
      const queue = await fresh();
      await queue.publish([message("first")]);
      const { opened: released, open: release } = gate();
      const order: string[] = [];
      const leaving = collect(queue, () => released.then(() => order.push("handled")));
      await leaving.until("first");
      const stopped = leaving.stop().then(() => order.push("stopped"));
      await queue.publish([message("second")]);
      release();
      await stopped;
      const heir = collect(queue);
      await heir.until("second");
      expect([order, leaving.seen, heir.seen]).toEqual([["handled", "stopped"], ["first"], ["second"]]);
    });

    it("leaves to the next worker what it never managed to handle", async () => {
      const queue = await fresh();
      await queue.publish([message("first")]);
      const failing = collect(queue, () => Promise.reject(new Error("The store is down.")));
      await failing.until("first");
      await failing.stop();
      const heir = collect(queue);
      await heir.until("first");
      expect(heir.seen).toEqual(["first"]);
    });

    it("stops its consumers when closed, and refuses more work", async () => {
      const queue = await fresh();
      await queue.check();
      const worker = collect(queue);
      await Promise.all([queue.close(), queue.close(), worker.stop()]);
      await expect(queue.check()).rejects.toMatchObject({ code: "closed" });
      await expect(queue.publish([message("late")])).rejects.toMatchObject({ code: "closed" });
      expect(() => collect(queue)).toThrow("closed");
    });

    backend.ownCases(open);
  });
}

/** Publishes batches until one is split among all the workers, with nothing seen twice. */
async function untilSharing(queue: Queue, workers: ReturnType<typeof collect>[]): Promise<void> {
  let from = 0;
  await waitUntil("the workers to share the messages", async () => {
    const batch = numbered(24, 24, { from });
    from += batch.length;
    await queue.publish(batch);
    const shares = () => workers.map(({ seen }) => bodiesOf(batch).filter((body) => seen.includes(body)));
    await waitUntil("the batch", () => new Set(shares().flat()).size === batch.length);
    return shares().every((share) => share.length > 0) && shares().flat().length === batch.length;
  });
}
