import type { NotificationPage, Post } from "../../../src/index.js";
import { LIMITS } from "../../../src/model/limits.js";
import type { TransferRecord } from "../../../src/model/records.js";
import { waitUntil } from "../../../test/support/servers/process.js";
import type { Bench } from "../../harness/bench.js";
import { settled } from "../../harness/community.js";
import { type Dataset, resized } from "../../harness/datasets.js";
import type { Probed } from "../../harness/processes.js";
import { postBatch } from "../../harness/stack.js";
import { BIG, CHAINED, type Landmarks, LONG, POPULAR, TALKER, WIDE, WORST } from "./attacks.js";

const COMMUNITY = { accounts: 1_000, posts: 10_000 };
/** At the quick size and above. */
const AMOUNTS = { longPosts: 3_000, replies: 3_000, reposts: 20_000, followed: 200_000, changes: 90_000 };
const CHAIN = LIMITS.threadAudiences - 1;
const UNREAD = 1_000;
const PROFILES = LIMITS.pageItems;
const REQUESTS = 1_000;
const HEAVY_CHUNK = 500;

function amount({ size }: Bench, name: keyof typeof AMOUNTS): number {
  return Math.ceil(AMOUNTS[name] * Math.min(1, size.accounts / 10_000));
}

function* times(count: number, make: (at: number) => TransferRecord[]): Generator<TransferRecord> {
  for (let at = 0; at < count; at++) yield* make(at);
}

/** An ordinary community, and beside it all that makes a call costly. */
export function awkwardDataset(bench: Bench): Dataset {
  const { threshold, ...community } = resized(bench, "awkward", COMMUNITY.accounts, COMMUNITY.posts);
  let timeMs = Date.now() - 3_600_000;
  const post = (author: string, fields: object): TransferRecord => ({
    kind: "post",
    author,
    createdAt: new Date(timeMs++),
    ...fields,
  });
  const follow = (follower: string, followee: string): TransferRecord => ({
    kind: "follow",
    follower,
    followee,
  });
  const link = (at: number): object => ({ author: `link${at}`, externalId: "link" });

  function* awkward(): Generator<TransferRecord> {
    yield* [BIG, TALKER].map((followee) => follow(WORST, followee));
    yield post(WORST, { ...POPULAR, text: "Pass it on" });
    yield* times(amount(bench, "reposts"), (at) => [
      post(`fan${at}`, { repostOf: POPULAR }),
      { kind: "reaction", post: POPULAR, reaction: "like", account: `fan${at}` },
      ...(at % 2 ? [follow(WORST, `fan${at}`)] : []),
    ]);
    yield* times(CHAIN, (at) => [
      post("", { ...link(at), text: "And", replyTo: at > 0 ? link(at - 1) : undefined }),
    ]);
    yield post(WORST, { ...CHAINED, text: "Last", replyTo: link(CHAIN - 2) });
    yield* times(amount(bench, "replies"), (at) => [post(TALKER, { text: `Reply ${at}`, replyTo: CHAINED })]);
    yield* times(amount(bench, "longPosts"), (at) => [post(BIG, { externalId: `long${at}`, text: LONG })]);
    yield* times(PROFILES, (at) => [
      { kind: "account", id: `vain${at}`, data: LONG.slice(2) },
      follow(`vain${at}`, WORST),
      follow(WORST, `vain${at}`),
      post(`vain${at}`, { text: LONG, replyTo: POPULAR }),
      { kind: "reaction", post: POPULAR, reaction: "like", account: `vain${at}` },
    ]);
    yield* times(REQUESTS, (at) => [
      { kind: "request", follower: `asker${at}`, followee: WORST },
      { kind: "mute", account: WORST, target: `muted${at}` },
      { kind: "block", account: WORST, target: `blocked${at}` },
    ]);
    yield* times(amount(bench, "followed"), (at) => [follow(WIDE, `fan${at}`)]);
    yield { kind: "mute", account: WIDE, target: "fan0" };
  }

  function heavy(): TransferRecord[][] {
    const records = [...awkward()];
    const length = Math.ceil(records.length / HEAVY_CHUNK);
    return Array.from({ length }, (_, at) => records.slice(at * HEAVY_CHUNK, (at + 1) * HEAVY_CHUNK));
  }
  return { ...community, name: `awkward${amount(bench, "followed")}`, threshold, heavy };
}

/** Adds what an import cannot: a long log to resume from, and unread notifications. */
export async function addHistory(bench: Bench, server: Probed): Promise<Landmarks> {
  const { newer: longAgo } = await server.timeline(WORST);
  const batch = (length: number, fields: object): Promise<unknown> =>
    postBatch(
      server,
      Array.from({ length }, (_, at) => ({ author: `chatter${at}`, text: "Hello", ...fields })),
    );
  for (let left = amount(bench, "changes") - UNREAD; left > 0; left -= LIMITS.writesPerBatch) {
    await batch(Math.min(left, LIMITS.writesPerBatch), {});
  }
  await batch(UNREAD, { notify: [WORST] });
  await settled(server);
  const { items, newer: seenUpTo } = await waitUntil("notifications", async () => {
    const page = await server.get<NotificationPage>(`/v1/accounts/${WORST}/notifications?limit=200`);
    return page.items[0]?.actors[0] === `chatter${UNREAD - 1}` ? page : undefined;
  });
  const idOf = async ({ author, externalId }: typeof POPULAR): Promise<string> =>
    (await server.get<Post>(`/v1/accounts/${author}/posts/${externalId}`)).id;
  return {
    longAgo,
    seenUpTo,
    notifications: items.map(({ id }) => id),
    ids: { popular: await idOf(POPULAR), chained: await idOf(CHAINED) },
  };
}
