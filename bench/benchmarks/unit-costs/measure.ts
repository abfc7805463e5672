import assert from "node:assert/strict";
import { cpus } from "node:os";
import type { Cpu, UnitCosts } from "../../../src/plan/costs.js";
import { ASSUMED } from "../../../src/plan/plan.js";
import type { Bench } from "../../harness/bench.js";
import { everyone, inParallel, readAll } from "../../harness/community.js";
import { meter } from "../../harness/meter.js";
import { type Probed, startFanline } from "../../harness/processes.js";
import { play, postBatch } from "../../harness/stack.js";
import {
  cpuOf,
  excess,
  FILLS,
  lonePosts,
  mixed,
  postsBy,
  READS_PER_POST,
  type Rig,
  readLongPages,
  repeated,
  tableBytes,
} from "./rig.js";

const BATCH = 100;

/** Only their storing, tailing and settling is paid for. */
async function measurePosts(bench: Bench, rig: Rig) {
  const loners = lonePosts(rig);
  const flood = async (): Promise<number> => {
    const posts = loners.flatMap((action) => (action.kind === "post" ? [action.post] : []));
    const batches = Array.from({ length: posts.length / BATCH }, (_, at) =>
      posts.slice(at * BATCH, (at + 1) * BATCH),
    );
    return (await inParallel(batches, (batch) => postBatch(rig.server, batch))).flat().length;
  };
  await play(rig.server, repeated(2, loners));
  const before = { posts: await tableBytes(rig, "posts", "entries"), log: await tableBytes(rig, "log") };
  const post = await cpuOf(rig.users, () => play(rig.server, repeated(2, loners)));
  const bytes = {
    post: ((await tableBytes(rig, "posts", "entries")) - before.posts) / (2 * loners.length),
    loggedPost: ((await tableBytes(rig, "log")) - before.log) / (2 * loners.length),
  };

  // A bystander is frozen during some posts, so that all that Postgres does next is for its sake.
  const bystander = await startFanline(bench, "serve", { ...rig.options, worker: false });
  const some = loners.slice(0, 1_000);
  await play(rig.server, loners);
  const live = await cpuOf({ server: bystander }, () => play(rig.server, repeated(2, loners)));
  let postgresMicros = 0;
  for (let round = 0; round < bench.size.rounds; round++) {
    bystander.process.pause();
    await play(rig.server, some);
    const { postgres = 0 } = await cpuOf({ postgres: rig.users.postgres }, async () => {
      bystander.process.resume();
      await bystander.stats();
      return some.length;
    });
    postgresMicros += postgres / bench.size.rounds;
  }
  await bystander.process.stop();

  const rates: number[] = [];
  for (let round = 0; round < bench.size.rounds; round++) {
    rates.push((await meter({}, flood)).value);
    await play(rig.server, []);
  }
  return { post, bytes, tail: { ...live, postgres: postgresMicros }, ordered: Math.max(...rates) };
}

async function measureReads(bench: Bench, rig: Rig) {
  const readers = everyone(rig.workload);
  const pages = (server: Probed, times: number): Promise<Cpu> =>
    cpuOf({ server, redis: rig.redis, postgres: rig.users.postgres }, () =>
      readAll(server, repeated(times, readers)),
    );
  const fillBytes = async (fill: () => Promise<unknown>): Promise<number> => {
    await rig.redis.flush();
    const empty = await rig.redis.usedBytes();
    await fill();
    return ((await rig.redis.usedBytes()) - empty) / readers.length;
  };
  await pages(rig.server, 3);
  const read = await pages(rig.server, 5);
  await rig.redis.flush();
  const rebuiltFollow = excess(await pages(rig.server, 1), read, rig.follows);

  const forgetful = await startFanline(bench, "serve", {
    ...rig.options,
    worker: false,
    postCacheMemory: "16KB",
  });
  await pages(forgetful, 2);
  const uncachedPage = excess(await pages(forgetful, 2), read);
  await forgetful.process.stop();

  const long = await fillBytes(() => readLongPages(rig, readers));
  const short = await fillBytes(() => readAll(rig.server, readers));
  const packedId = (long - short) / (FILLS.long - FILLS.short);
  const inbox = Math.max(0, short - FILLS.short * packedId - rig.follows * ASSUMED.bytesPerFollowInInbox);
  return { read, rebuiltFollow, uncachedPage, inbox, packedId };
}

/** Everyone posts once, with every inbox there and then with none. A new worker has no follower list cached. */
async function measureFanout(rig: Rig, post: Cpu, read: Cpu) {
  const { server, worker, redis, users, workload } = rig;
  const posts = postsBy(rig, everyone(workload));
  const warmUp = lonePosts(rig);
  const pass = async (): Promise<Cpu> => {
    await worker.process.restart();
    await play(server, repeated(2, warmUp));
    return cpuOf({ worker, redis, postgres: users.postgres }, () => play(server, posts));
  };
  const before = await rig.redis.usedBytes();
  const present = await pass();
  const { inboxWrites } = await worker.stats();
  assert.equal(
    inboxWrites,
    Math.round(posts.length * (rig.follows + 1)),
    "A delivery is not one inbox write",
  );
  const note = ((await rig.redis.usedBytes()) - before) / inboxWrites;
  // Pushes are packed by whoever reads next, which is a cost of delivering them.
  const packing = excess(await cpuOf({ server, redis }, () => readAll(server, everyone(workload))), read);
  await redis.flush();
  const absent = await pass();
  return {
    note,
    follower: excess(absent, post, rig.follows + 1),
    delivery: excess(
      { server: packing.server, worker: present.worker, redis: (present.redis ?? 0) + (packing.redis ?? 0) },
      absent,
      rig.follows + 1,
    ),
  };
}

/** Among reads, as in life, a post shares its commit and its worker's pass with fewer others, and so costs more. */
async function measurePostAmongReads(rig: Rig, read: Cpu): Promise<Cpu> {
  const readers = everyone(rig.workload);
  const posts = lonePosts(rig);
  const actions = mixed(posts, readers, READS_PER_POST.measured);
  const withReads = await cpuOf(rig.users, () => play(rig.server, actions).then(() => posts.length));
  return excess(withReads, excess(read, {}, 1 / READS_PER_POST.measured));
}

export async function measure(bench: Bench, rig: Rig): Promise<UnitCosts> {
  const { accounts } = rig.workload.options;
  const account = (await tableBytes(rig, "accounts")) / accounts;
  const follow = (await tableBytes(rig, "links")) / (accounts * rig.follows);
  const { post, tail, bytes, ordered } = await measurePosts(bench, rig);
  const { read, uncachedPage, rebuiltFollow, inbox, packedId } = await measureReads(bench, rig);
  const amongReads = await measurePostAmongReads(rig, read);
  const { follower, delivery, note } = await measureFanout(rig, post, read);
  return {
    machine: `${cpus().length} × ${cpus()[0]?.model}`,
    cpu: { read, uncachedPage, rebuiltFollow, post: amongReads, tail, follower, delivery },
    orderedPostsPerSecond: ordered,
    redisBytes: { inbox, packedId, note },
    postgresBytes: { account, follow, ...bytes },
  };
}
