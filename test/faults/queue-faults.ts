import { type ManagedProcess, waitUntil } from "../support/servers/process.js";
import type { Fault } from "./trial.js";

/** Workers take a job from the store once the queue has had it for this long. */
const QUEUE_GRACE_MS = 10_000;

export const brokerRestarts = (name: string, broker: () => ManagedProcess): Fault => ({
  name: `${name} stops and restarts`,
  async inflict(deployment, traffic) {
    await broker().kill();
    await Promise.all([deployment.reports("queue"), traffic.rounds()]);
    await broker().start();
    await traffic.rounds();
    await traffic.stop();
    await waitUntil("a job to come by the queue again", async () => {
      const startMs = Date.now();
      await deployment.servers[0]?.client.post({ author: "probe" });
      await deployment.drained();
      return Date.now() - startMs < QUEUE_GRACE_MS;
    });
    traffic.start();
  },
});
