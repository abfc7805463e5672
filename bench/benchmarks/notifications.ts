import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Fanline } from "../../src/index.js";
import { BADGE_CAP } from "../../src/model/notifications.js";
import { tempFolder, waitUntil } from "../../test/support/servers/process.js";
import type { Bench } from "../harness/bench.js";
import { inParallel } from "../harness/community.js";
import { encodeGet } from "../harness/load.js";
import { meter, thisProcess } from "../harness/meter.js";
import { pageRate } from "../harness/page-load.js";
import { ADMIN_KEY, startFanline } from "../harness/processes.js";
import { openFanline } from "../harness/product.js";
import { alternate, type Sample } from "../harness/rounds.js";

const BATCH = 1_000;
const LARGE_GROUP = 100_000;
const SMALL_GROUP = 20;
const CLIENTS = 32;
const MUTED = 10;
const POLL_MS = 2;

/** Each reader has one group of likes, and mutes some of its members. */
async function fillGroup(feeds: Fanline, reader: string, members: number): Promise<void> {
  const { id: post } = await feeds.post({ author: reader, text: "Hello" });
  for (let from = 0; from < members; from += BATCH) {
    const accounts = Array.from({ length: Math.min(BATCH, members - from) }, (_, at) => `fan${from + at}`);
    await feeds.batch(accounts.map((account) => ({ op: "react", post, kind: "like", account })));
  }
  for (let at = 0; at < MUTED; at++) await feeds.mute(reader, `fan${at}`);
  await waitUntil(
    "the group to fill",
    async () => (await feeds.notifications(reader)).items[0]?.count === members - MUTED,
  );
}

/** From a write's answer until the list shows it. */
async function delay(feeds: Fanline, round: number): Promise<Sample> {
  const { newer } = await feeds.notifications("followed");
  await feeds.follow(`follower${round}`, "followed");
  const startMs = performance.now();
  while ((await feeds.notifications("followed", { cursor: newer })).items.length === 0) {
    assert(performance.now() - startMs < 30_000, "The notification never came");
    await sleep(POLL_MS);
  }
  return { value: performance.now() - startMs };
}

/** A page with a huge group, and a full page with a full badge, against a page with a small group; on SQLite. */
export async function notifications(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const dataDir = tempFolder("bench");
  const feeds = await openFanline({ dataDir });
  bench.defer(() => feeds.close());
  const large = Math.min(LARGE_GROUP, size.starFollowers);
  await fillGroup(feeds, "small", SMALL_GROUP);
  await fillGroup(feeds, "large", large);
  await feeds.batch(
    Array.from({ length: BATCH }, (_, at) => ({ op: "post", author: `fan${at}`, notify: ["busy"] })),
  );
  await waitUntil("a full badge", async () => (await feeds.notifications("busy")).unread === BADGE_CAP);
  report.note(`small: one group of ${SMALL_GROUP}; large: one of ${large}; busy: ${BATCH} unread groups`);
  report.measured("ms", await alternate(size.rounds, { "write to list": (round) => delay(feeds, round) }));

  const throughLibrary = (reader: string) => (): Promise<Sample> =>
    meter({ process: thisProcess }, async () => {
      let pages = 0;
      for (const deadline = performance.now() + size.roundMs; performance.now() < deadline; )
        pages += (await inParallel(Array(CLIENTS).fill(reader), (name) => feeds.notifications(name))).length;
      return pages;
    });
  const server = await startFanline(bench, "serve", { dataDir });
  const overHttp = (reader: string): (() => Promise<Sample>) =>
    pageRate(bench, server, [encodeGet(`/v1/accounts/${reader}/notifications`, ADMIN_KEY)]);

  for (const [way, side] of [
    ["library", throughLibrary],
    ["HTTP", overHttp],
  ] as const) {
    const sides = await alternate(size.rounds, {
      small: side("small"),
      large: side("large"),
      busy: side("busy"),
    });
    report.measured(`pages/s, ${way}`, sides);
    report.ratio(`${way}: large / small`, sides.large, sides.small, { atLeast: 0.8 });
    report.ratio(`${way}: busy / small`, sides.busy, sides.small, { atLeast: 0.3 });
  }
}
