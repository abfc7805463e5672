import { randomBytes } from "node:crypto";
import { expect, it, vi } from "vitest";
import {
  askedWaitMs,
  retryWaitMs,
  WEBHOOK_LIFE_MS,
} from "../../src/engine/features/notifications/retries.js";
import { wantsWebhooks } from "../../src/engine/features/notifications/webhooks.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { follows, notifying, start, startEndpoint } from "./support.js";

const HOUR_MS = 3_600_000;

describeOn([SQLITE, POSTGRES], (deployment) => {
  async function withEndpoint() {
    const endpoint = await startEndpoint();
    const parts = await start(deployment, endpoint.settings);
    const drained = async ({ caughtUp, notificationStore } = parts as ReturnType<typeof notifying>) => {
      await caughtUp();
      await waitUntil("an empty outbox", async () => (await notificationStore.outbox.depth()) === 0);
    };
    const exchanges = vi.spyOn(parts.notificationStore.outbox, "exchange");
    /** Waits until the sender has had its chance to send whatever is due. */
    const polled = async () => {
      await parts.caughtUp();
      const before = exchanges.mock.calls.length;
      await waitUntil("three looks at the outbox", () => exchanges.mock.calls.length >= before + 3);
    };
    const failed = (count: number) =>
      waitUntil(`${count} failures`, () => parts.engine.services.notifier.counters.webhooksFailed === count);
    const rescheduled = () =>
      waitUntil("a retry's time", () => exchanges.mock.calls.flatMap(([ended]) => ended)[0]?.retryAtMs);
    return { ...parts, endpoint, drained, polled, failed, rescheduled };
  }

  it.each([429, 503])("sends nothing for as long as a %i asks, and then everything", async (status) => {
    const { world, feeds, endpoint, drained, polled, rescheduled } = await withEndpoint();
    endpoint.answer = (response) => response.writeHead(status, { "retry-after": "200" }).end();
    await feeds.follow("bob", "ada");
    expect(await rescheduled()).toBe(world.nowMs + 200_000);
    endpoint.answer = (response) => response.end();
    await feeds.follow("cy", "ada");
    world.nowMs += 199_000;
    await polled();
    expect(endpoint.actors()).toEqual(["bob"]);
    world.nowMs += 1_000;
    await drained();
    expect(endpoint.actors()).toEqual(["bob", "bob", "cy"]);
  });

  it("stops at a 410 until it restarts, and keeps the messages that were not refused", async () => {
    const { world, node, feeds, engine, endpoint, drained, polled, failed } = await withEndpoint();
    endpoint.answer = (response) => response.writeHead(410).end();
    await feeds.follow("bob", "ada");
    await failed(1);
    endpoint.answer = (response) => response.end();
    await feeds.follow("cy", "ada");
    world.nowMs += 120_000;
    await polled();
    expect([endpoint.actors(), engine.services.notifier.counters.webhooksDropped]).toEqual([["bob"], 1]);
    await drained(notifying(await node.restart(endpoint.settings)));
    expect(endpoint.actors()).toEqual(["bob", "cy"]);
  });

  it("lets no other message wait for one that fails", async () => {
    const { feeds, endpoint, failed } = await withEndpoint();
    endpoint.answer = (response) => response.writeHead(500, { "retry-after": "3600" }).end();
    await feeds.follow("bob", "ada");
    await failed(1);
    await feeds.follow("cy", "ada");
    await endpoint.until(2);
    expect(endpoint.actors()).toEqual(["bob", "cy"]);
  });

  it("loses none when the worker that makes notifications was not given the URL", async () => {
    const endpoint = await startEndpoint();
    const { world, feeds, engine, caughtUp } = await start(deployment);
    await caughtUp();
    await world.start(endpoint.settings);
    await waitUntil("the sender to ask", () => wantsWebhooks(engine.services));
    await feeds.follow("bob", "ada");
    await endpoint.until(1);
    expect(endpoint.actors()).toEqual(["bob"]);
  });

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
    await waitUntil("three failures", () => engine.services.notifier.counters.webhooksFailed === 3);
    const first = endpoint.received.splice(0);
    await feeds.mute("ada", "f1");
    await feeds.erase("f2");
    endpoint.answer = (response) => response.end("thanks");
    world.nowMs += 5_000;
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
    await drained(notifying(await node.restart(endpoint.settings)));
    expect(new Set(endpoint.actors()).size).toBe(41);
  });

  it("shares the outbox among workers, and sends each message once while one hangs", async () => {
    const { world, feeds, endpoint, notificationStore } = await withEndpoint();
    await world.start(endpoint.settings);
    endpoint.answer = (response, { data }) => data.actor === "f0" || response.end();
    await feeds.batch(follows(300));
    await endpoint.until(300);
    await waitUntil("all but one to leave", async () => (await notificationStore.outbox.depth()) === 1);
    expect([endpoint.received.length, new Set(endpoint.received.map(({ id }) => id)).size]).toEqual([
      300, 300,
    ]);
  });
});

it("signs with both secrets, so that a receiver may know either", async () => {
  const other = `whsec_${randomBytes(32).toString("base64")}`;
  for (const name of ["webhookSecret", "webhookPreviousSecret"]) {
    const { settings, until, actors } = await startEndpoint();
    const secrets = { webhookPreviousSecret: settings.webhookSecret, [name]: other };
    const { feeds } = await start(SQLITE, { ...settings, ...secrets });
    await feeds.follow("bob", "ada");
    await until(1);
    expect(actors()).toEqual(["bob"]);
  }
});

it("tries again after seconds at first, ever more seldom, and for days within a message's life", () => {
  const waitsMs = Array.from({ length: 10 }, (_, at) => retryWaitMs(at + 1));
  expect(waitsMs[0]).toSatisfy((ms) => ms >= 4_000 && ms <= 5_000);
  expect(waitsMs[2]).toBeGreaterThanOrEqual(240_000);
  expect(waitsMs.reduce((a, b) => a + b)).toSatisfy((ms) => ms > 60 * HOUR_MS && ms < WEBHOOK_LIFE_MS);
  expect(retryWaitMs(1_000)).toBeLessThanOrEqual(24 * HOUR_MS);
});

it.each<[Record<string, string>, number | undefined]>([
  [{ "retry-after": "3600" }, HOUR_MS],
  [{ "retry-after": "Thu, 01 Jan 1970 02:00:00 GMT" }, 2 * HOUR_MS],
  [{ "retry-after": "Wed, 01 May 2024 02:00:00 GMT", date: "Wed, 01 May 2024 01:00:00 GMT" }, HOUR_MS],
  [{ "retry-after": "Wed, 01 May 2024 00:00:00 GMT", date: "Wed, 01 May 2024 01:00:00 GMT" }, undefined],
  [{ "retry-after": "9".repeat(400) }, 24 * HOUR_MS],
  [{ "retry-after": "soon" }, undefined],
  [{ "retry-after": "-5" }, undefined],
  [{}, undefined],
])("reads the wait that %o asks for", (headers, waitMs) => {
  expect(askedWaitMs(new Headers(headers), 0)).toBe(waitMs);
});

it.each([
  ["a short previous secret", { webhookPreviousSecret: `whsec_${"A".repeat(28)}` }],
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
