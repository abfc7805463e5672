import { deepStrictEqual, strictEqual } from "node:assert";
import { waitUntil } from "../support/servers/process.js";
import type { Deployment } from "./deployment.js";
import { Traffic } from "./traffic.js";

const PROBE_POSTS = 2;
const PROBE_ATTEMPTS = 20;

/** Breaks something under traffic, and puts back whatever it stopped. It does nothing else to help Fanline. */
export interface Fault {
  name: string;
  /** Whether calls may fail meanwhile. Otherwise every read and write must succeed at its first try. */
  interrupts?: boolean;
  inflict(deployment: Deployment, traffic: Traffic): Promise<void>;
}

/** Audits traffic before, during and after the fault, and then that the deployment has recovered. */
export async function trial(deployment: Deployment, fault: Fault, seed = fault.name): Promise<void> {
  const traffic = new Traffic(deployment, seed);
  await traffic.each(async (community) => {
    await community.found();
    await community.auditFirstPages(0, 1);
  });
  traffic.start();
  try {
    await traffic.rounds();
    await fault.inflict(deployment, traffic);
    await traffic.rounds();
  } finally {
    await traffic.stop();
  }
  await traffic.each((community) => community.auditEverything());
  if (!fault.interrupts) deepStrictEqual(traffic.gateway.refusals, []);
  await deployment.reports();
  await provenWarm(deployment, traffic);
  strictEqual(await deployment.count("dead_letters"), 0);
}

/**
 * Exact pages prove little if they all come from the database. So new posts must be settled, and then be read on
 * every server while the tables that a rebuild or a fallback needs are locked. A miss warms the next attempt.
 */
async function provenWarm(deployment: Deployment, traffic: Traffic): Promise<void> {
  for (let attempt = 0; attempt < PROBE_ATTEMPTS; attempt++) {
    await traffic.each((community) => community.everyonePosts(PROBE_POSTS));
    await deployment.drained();
    let reads: Promise<unknown> | undefined;
    const warm = await deployment.holdingLocks(async ({ take, blocked }) => {
      await take("lock entries");
      let answered = false;
      const readOn = (_: unknown, server: number) =>
        traffic.each((community) => community.auditFirstPages(server, PROBE_POSTS - 1));
      reads = Promise.all(deployment.servers.map(readOn));
      void Promise.allSettled([reads]).then(() => {
        answered = true;
      });
      await waitUntil("reads to end or be blocked", () => answered || blocked());
      return answered;
    });
    await reads;
    if (warm) return;
  }
  throw new Error("Timelines are still read from the database.");
}
