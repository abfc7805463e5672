import { randomBytes } from "node:crypto";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { onTestFinished } from "vitest";
import type { Write } from "../../src/index.js";
import type { NotificationGroup, NotificationWebhook } from "../../src/model/notifications.js";
import { feedsOf } from "../support/calls.js";
import type { Deployment } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { type Node, type NodeOptions, World } from "../support/world.js";

/** A group as one line: type, kind, actors, count and the post's text. */
export const lineOf = ({ type, kind, actors, count, post }: NotificationGroup) =>
  [type, kind, actors.join("+"), count, post?.text].filter((part) => part !== undefined).join(" ");

export const follows = (count: number) =>
  Array.from({ length: count }, (_, at): Write => ({ op: "follow", follower: `f${at}`, followee: "ada" }));

export function notifying(node: Node) {
  const { engine, store } = node;
  const { notificationStore } = engine.services;
  const feeds = feedsOf(engine);

  /** Waits for the consumer to pass a write that it cannot ignore, and so all before it. */
  async function caughtUp() {
    await feeds.batch([
      { op: "unfollow", follower: "tick", followee: "tock" },
      { op: "follow", follower: "tick", followee: "tock" },
      { op: "unfollow", follower: "tick", followee: "tock" },
    ]);
    const link = (await store.log.since((await store.log.head()).position - 200, 200)).commits
      .flatMap(({ changes }) => changes)
      .findLast(({ kind }) => kind === "follow.deleted");
    await waitUntil(
      "notifications",
      async () => (await notificationStore.standing(0)).position >= (link?.position ?? Infinity),
    );
  }

  async function page(account: string, options?: object) {
    await caughtUp();
    return feeds.notifications(account, options);
  }

  const lines = async (account: string) => (await page(account, { limit: 200 })).items.map(lineOf);
  const keyOf = async (name: string) => (await store.accounts.byName([name]))[0]?.key as number;
  return { node, engine, store, notificationStore, feeds, caughtUp, page, lines, keyOf };
}

/** The clock starts at the real time, as a receiver of webhooks checks it. */
export async function start(deployment: Deployment, options?: NodeOptions) {
  const world = new World(await deployment.fresh());
  world.nowMs = Date.now();
  onTestFinished(() => world.close());
  return { world, ...notifying(await world.start(options)) };
}

export interface Received {
  path: string | undefined;
  id: string;
  payload: NotificationWebhook;
}

/** A loopback endpoint. It keeps only what the reference library verifies. */
export async function startEndpoint() {
  const webhookSecret = `whsec_${randomBytes(32).toString("base64")}`;
  const verify = (body: string, headers: IncomingHttpHeaders) =>
    new Webhook(webhookSecret).verify(body, headers as Record<string, string>) as NotificationWebhook;
  const server = createServer(async (request, response) => {
    const payload = verify(await text(request), request.headers);
    endpoint.received.push({ path: request.url, id: request.headers["webhook-id"] as string, payload });
    endpoint.answer(response, payload);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const endpoint = {
    settings: {
      webhookUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`,
      webhookSecret,
    },
    received: [] as Received[],
    answer: (response: ServerResponse, _: NotificationWebhook): unknown => response.writeHead(204).end(),
    actors: () => endpoint.received.map(({ payload }) => payload.data.actor).sort(),
    until: (count: number) => waitUntil(`${count} webhooks`, () => endpoint.received.length >= count),
  };
  return endpoint;
}
