import { expect, it } from "vitest";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { follows, methodsOf, start, startEndpoint } from "./support.js";

describeOn([SQLITE, POSTGRES], (deployment) => {
  async function withEndpoint() {
    const endpoint = await startEndpoint();
    const parts = await start(deployment, endpoint.settings);
    const drained = async ({ caughtUp, store } = parts as ReturnType<typeof methodsOf>) => {
      await caughtUp();
      await waitUntil("an empty outbox", async () => (await store.notifications.outbox.depth()) === 0);
    };
    return { ...parts, endpoint, drained };
  }

  it("sends a signed message for each notification, and none that the rules hide", async () => {
    const { feeds, endpoint, drained } = await withEndpoint();
    const post = await feeds.post({ author: "ada", text: "mine ✓" });
    await feeds.batch([
      { op: "mute", account: "ada", target: "muted" },
      { op: "block", account: "blocker", target: "ada" },
      { op: "react", post: post.id, kind: "like", account: "bob" },
      { op: "react", post: post.id, kind: "like", account: "muted" },
      { op: "post", author: "blocker", notify: ["ada"] },
      { op: "post", author: "inner", notify: ["ada"], visibility: "followers" },
      { op: "post", author: "inner", repostOf: post.id, visibility: "followers" },
    ]);
    await drained();
    const [notification] = (await feeds.notifications("ada")).items;
    expect(notification).toMatchObject({ type: "reaction", actors: ["bob"], count: 1, post });
    expect(endpoint.received.map(({ payload }) => payload)).toEqual([
      {
        type: "notification.created",
        timestamp: post.createdAt,
        data: { account: "ada", actor: "bob", notification },
      },
    ]);
  });

  it("retries under the same id, follows no redirect, and applies the rules of the retry's moment", async () => {
    const { world, feeds, engine, endpoint, drained } = await withEndpoint();
    endpoint.answer = (response) => response.writeHead(307, { location: "/elsewhere" }).end();
    await feeds.batch(follows(3));
    await waitUntil("three failures", () => engine.notifications.counters.webhooksFailed === 3);
    const first = endpoint.received.splice(0);
    await feeds.mute("ada", "f1");
    await feeds.erase("f2");
    endpoint.answer = (response) => response.end("thanks");
    world.nowMs += 1_000;
    await drained();
    expect(first.map(({ path }) => path)).toEqual(["/hook", "/hook", "/hook"]);
    expect(endpoint.received.map(({ id }) => id)).toEqual([
      first.find(({ payload }) => payload.data.actor === "f0")?.id,
    ]);
  });

  it("is held up by no hanging endpoint, and sends what was left after a restart", async () => {
    const { node, feeds, lines, endpoint, drained } = await withEndpoint();
    endpoint.answer = () => {};
    await feeds.batch(follows(40));
    await endpoint.until(32);
    await feeds.follow("bob", "ada");
    expect([await lines("ada"), endpoint.received.length]).toEqual([["follow bob+f39+f38 41"], 32]);
    await node.stop();
    endpoint.received.length = 0;
    endpoint.answer = (response) => response.end();
    await drained(methodsOf(await node.restart(endpoint.settings)));
    expect(new Set(endpoint.actors()).size).toBe(41);
  });

  it("shares the outbox among workers, and sends each message once while one hangs", async () => {
    const { world, feeds, store, endpoint } = await withEndpoint();
    await world.start(endpoint.settings);
    endpoint.answer = (response, { data }) => data.actor === "f0" || response.end();
    await feeds.batch(follows(300));
    await endpoint.until(300);
    await waitUntil("all but one to leave", async () => (await store.notifications.outbox.depth()) === 1);
    expect([endpoint.received.length, new Set(endpoint.received.map(({ id }) => id)).size]).toEqual([
      300, 300,
    ]);
  });
});

it.each([
  ["a secret with no prefix", { webhookSecret: "A".repeat(44) }],
  ["a short secret", { webhookSecret: `whsec_${"A".repeat(28)}` }],
  ["a secret that is not base64", { webhookSecret: `whsec_${"!".repeat(44)}` }],
  ["a password in the URL", { webhookUrl: "http://user:hunter2@127.0.0.1/" }],
])("refuses %s at start, without repeating it", async (_, setting) => {
  const error = await start(SQLITE, { ...(await startEndpoint()).settings, ...setting }).catch(
    (thrown) => thrown,
  );
  expect(error.code).toBe("invalid_setting");
  expect(error.message).not.toMatch(/AAAA|!!!!|hunter2/);
});
