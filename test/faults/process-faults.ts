import { ok } from "node:assert";
import { waitUntil } from "../support/servers/process.js";
import type { RedisServer } from "../support/servers/redis.js";
import type { FanlineProcess } from "./fanline-process.js";
import type { Fault } from "./trial.js";

/** The first to come back must drain both shares of the backlog, and the second must get its share back. */
export const workersKilled: Fault = {
  name: "workers are killed between pushing and settling, and stay dead",
  async inflict(deployment, traffic) {
    const { workers } = deployment;
    await deployment.holdingLocks(async ({ take, blocked }) => {
      await waitUntil("a job", async () => {
        // Idle traffic makes too few, and each is soon done.
        await deployment.servers[0]?.client.post({ author: "probe" });
        return take("select from jobs for update skip locked");
      });
      await waitUntil("a worker to try to settle it", blocked);
      await Promise.all(workers.map((worker) => worker.kill()));
    });
    await traffic.rounds(30);
    await traffic.stop();
    ok((await deployment.count("jobs")) > 30, "Nobody else does the workers' jobs");
    await workers[0]?.start();
    await deployment.drained();
    traffic.start();
    await workers[1]?.start();
    await waitUntil("both workers to push posts", async () => {
      await traffic.rounds(2);
      const { processes } = await (deployment.servers[0] as FanlineProcess).client.status();
      return workers.every(({ pid }) => processes.find((each) => each.pid === pid)?.activity.postsPushed);
    });
  },
};

export const serverKilled: Fault = {
  name: "a server is killed",
  interrupts: true,
  async inflict({ servers }, traffic) {
    await servers[0]?.kill();
    await traffic.rounds(3);
    await servers[0]?.start();
  },
};

export const serverKilledInRebuilds = (redis: () => RedisServer): Fault => ({
  name: "a server is killed halfway through rebuilds",
  interrupts: true,
  async inflict(deployment, traffic) {
    const server = deployment.servers[0] as FanlineProcess;
    await traffic.stop();
    await deployment.holdingLocks(async ({ take, blocked }) => {
      await take("lock entries");
      await redis().call("FLUSHALL");
      const readers = traffic.communities[0]?.accounts ?? [];
      const reads = Promise.allSettled(readers.map((reader) => server.client.timeline(reader)));
      await waitUntil("opened inboxes", async () => (await redis().call<number>("DBSIZE")) > 4 && blocked());
      await server.kill();
      await reads;
    });
    // Posts land in the inboxes that were left half made.
    await traffic.each((community) => community.everyonePosts(1));
    await deployment.drained();
    await traffic.each((community) => community.auditFirstPages(1, 50));
    traffic.start();
    await server.start();
  },
});
