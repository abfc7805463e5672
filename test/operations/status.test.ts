import { expect, it } from "vitest";
import { APPLICATION } from "../../src/model/principal.js";
import { describeOn, REDIS, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { populate, startNode } from "./support.js";

describeOn([SQLITE, REDIS], (deployment) => {
  it("shows the routes in force, as pins and the threshold change them", async () => {
    const node = await startNode({ ...(await deployment.fresh()), threshold: 2 });
    const { api } = node;
    expect(await api.status()).toMatchObject({ status: "ok", size: { accounts: 0 }, heaviest: [] });
    await populate(node);
    expect(await api.status()).toMatchObject({
      size: { accounts: 5 },
      totals: { postsPushed: 1, postsPulled: 1, inboxHits: 1, rebuilds: 1 },
      routing: { threshold: 2, effectiveThreshold: 2, overridden: false, pulledSources: 1 },
      heaviest: [
        { account: "star", followers: 3, route: "pull", reason: "celebrity" },
        { account: "bob", followers: 1, route: "push", reason: "ordinary" },
      ],
    });
    const reasons = async () =>
      (await api.status()).heaviest.map(({ route, reason }) => `${route}:${reason}`);

    await api.pin("bob", "pull");
    await api.setThreshold(100);
    expect(await reasons()).toEqual(["push:ordinary", "pull:pinned"]);
    expect((await api.status()).routing).toMatchObject({ threshold: 100, overridden: true });
    await api.unpin("bob");
    await api.resetThreshold();
    await expect(api.setThreshold(-1)).rejects.toThrow("threshold must be a whole number");
    await expect(api.pin("bob", "shove")).rejects.toThrow('route must be "push" or "pull"');
    expect(await reasons()).toEqual(["pull:celebrity", "push:ordinary"]);
  });

  it("shows a subscriber that has stopped, and dead letters until they are replayed", async () => {
    const { api, engine } = await startNode(await deployment.fresh());
    await (await engine.subscriptions(APPLICATION).subscribe("search", () => {})).close();
    await api.post({ author: "bob" });
    const { backlog } = engine.services.store;
    await backlog.park({ position: null, body: "{", error: "not JSON", timeMs: 0 });

    const { consumers, deadLetters } = await api.status();
    expect(consumers.find(({ name }) => name === "subscription:search")?.depth).toBeGreaterThan(0);
    expect(deadLetters).toBe(1);
    expect(await api.deadLetters()).toMatchObject([{ error: "not JSON", time: "1970-01-01T00:00:00.000Z" }]);
    expect(await api.replayDeadLetters()).toBe(1);
    expect((await api.status()).deadLetters).toBe(0);
  });

  if (!deployment.shared) return;

  it("adds up the processes, tells a worker of the servers' reads, and forgets one that stops", async () => {
    const site = await deployment.fresh();
    const server = await startNode({ ...site, worker: false, threshold: 9 });
    const worker = await startNode({ ...site, threshold: 2 }, "worker");
    await populate(server);
    await waitUntil("the worker's report", async () => (await server.api.status()).totals.postsPulled === 1);
    expect(await server.api.status()).toMatchObject({
      processes: [
        { role: "server", fansOut: false },
        { role: "worker", fansOut: true },
      ],
      totals: { inboxWrites: 1, inboxHits: 1, routed: { "pull:celebrity": 1 } },
      routing: { threshold: 2 },
    });
    const { router } = worker.engine.services.delivery;
    await waitUntil("the server's report", () => router.peerReadsPerMinute > 0);
    await worker.stop();
    expect((await server.api.status()).processes).toHaveLength(1);
  });

  it("leaves out a report that has lapsed", async () => {
    const { engine } = await startNode(await deployment.fresh());
    const { monitoring } = engine.services.store;
    await monitoring.report("killed", "{}", 0);
    expect(await monitoring.reports()).not.toContain("{}");
  });
});
