import assert from "node:assert/strict";
import type { Page, Post } from "../../src/index.js";
import type { Action } from "../../src/workload/workload.js";
import type { Bench } from "../harness/bench.js";
import { assertSamePages, everyone, type Readable, readAll, spaced } from "../harness/community.js";
import { activeDataset } from "../harness/datasets.js";
import { encodeGet, encodePost, load } from "../harness/load.js";
import { meter } from "../harness/meter.js";
import { profileIfWanted } from "../harness/page-load.js";
import { ADMIN_KEY, timelinePath } from "../harness/processes.js";
import { alternate, type Sample } from "../harness/rounds.js";
import { type Deployment, ScaledOut } from "../harness/scaled-out.js";
import { queryIn } from "../harness/stack.js";

const MIX = { timeline: 60, profile: 30, post: 10 };
const ACTIONS = 50_000;
const WRITERS = 1_000;
const CHECKED_AUTHORS = 20;

const profilePath = (account: string): string => `/v1/accounts/${account}/posts`;

function profilesOf({ server }: Deployment): Readable {
  return { timeline: (account) => server.send<Page<Post>>(profilePath(account), undefined) };
}

function encode(action: Action): Buffer {
  if (action.kind === "post") return encodePost("/v1/posts", ADMIN_KEY, action.post);
  return encodeGet((action.kind === "timeline" ? timelinePath : profilePath)(action.account), ADMIN_KEY);
}

/** The clock runs until the worker has caught up, so a side gains nothing by letting its queue grow. */
function settledRate({ size }: Bench, side: Deployment, requests: readonly Buffer[]): () => Promise<Sample> {
  let sent = 0;
  return async () => {
    let drainMs = 0;
    const { server, worker, redis } = side;
    const { value, details } = await meter({ server, worker, Redis: redis }, async () => {
      const count = await load(server.port, requests, 2 * size.roundMs, sent);
      const endMs = performance.now();
      sent += count;
      await side.drained();
      drainMs = performance.now() - endMs;
      return count;
    });
    return { value, details: { " ms to catch up": drainMs, ...details } };
  };
}

/** Each side has stored posts of its own by now, so their pages can no longer be compared. */
async function assertPostsArrive(bench: Bench, rig: ScaledOut, readers: string[]): Promise<void> {
  const authors = spaced(readers, CHECKED_AUTHORS);
  for (const side of [rig.fanline, rig.textbook]) {
    const { server } = side;
    for (const [at, { text }] of [...bench.workload.posts(authors.length)].entries()) {
      const post = await server.post({ author: authors[at] as string, text });
      await side.drained();
      assert.deepEqual((await profilesOf(side).timeline(post.author)).items[0], post);
      assert.deepEqual((await server.timeline(post.author)).items[0], post);
    }
  }
}

/** Timeline reads, profile reads and posts together, in a community where every account has an inbox. */
export async function mixedTraffic(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const dataset = activeDataset(bench);
  const readers = everyone(dataset.workload);
  const rig = await ScaledOut.start(bench, dataset, { profiles: true });
  const { fanline, textbook } = rig;
  await rig.readAll(readers);
  await Promise.all([readAll(profilesOf(fanline), readers), readAll(profilesOf(textbook), readers)]);
  await assertSamePages(fanline.server, textbook.server, readers);
  await assertSamePages(profilesOf(fanline), profilesOf(textbook), readers);

  const requests = Array.from(dataset.workload.traffic(ACTIONS, MIX), encode);
  const sides = await alternate(size.rounds, {
    Fanline: settledRate(bench, fanline, requests),
    textbook: settledRate(bench, textbook, requests),
  });
  const { postsPushed, postsPulled, inboxWrites } = await fanline.worker.stats();
  assert.ok(inboxWrites > 0, "Nothing was delivered");
  await assertPostsArrive(bench, rig, readers);
  report.note(`${readers.length} readers; Fanline pushed ${postsPushed} posts and pulled ${postsPulled}`);
  report.measured("requests/s", sides);
  report.ratio("60/30/10 mix: Fanline / textbook", sides.Fanline, sides.textbook, { atLeast: 4 });
  await profileIfWanted(bench, "mixed-traffic", fanline.server, requests);
}

/** Posts from 64 clients, each answered once it is on disk. Nobody follows the authors, so fan-out costs little. */
export async function durablePosts(bench: Bench): Promise<void> {
  const { size, workload, report } = bench;
  const rig = await ScaledOut.start(bench, activeDataset(bench));
  const requests = Array.from(workload.posts(WRITERS), ({ text }, at) =>
    encodePost("/v1/posts", ADMIN_KEY, { author: `writer${at}`, text }),
  );
  const answered = new Map<Deployment, number>();
  const rate = (side: Deployment) => async (): Promise<Sample> => {
    const sample = await meter({ server: side.server, worker: side.worker }, async () => {
      const before = answered.get(side) ?? 0;
      const count = await load(side.server.port, requests, 2 * size.roundMs, before);
      answered.set(side, before + count);
      return count;
    });
    await side.drained();
    return sample;
  };
  const sides = await alternate(size.rounds, { Fanline: rate(rig.fanline), textbook: rate(rig.textbook) });

  const [stored] = await queryIn<{ ours: string; theirs: string }>(
    rig.options.databaseUrl as string,
    `select (select count(*) from fanline.posts where arrival > 0) as ours,
      (select count(*) from fanline.textbook_posts) as theirs`,
  );
  assert.equal(Number(stored?.ours), answered.get(rig.fanline));
  assert.equal(Number(stored?.theirs), answered.get(rig.textbook));
  report.measured("posts/s", sides);
  report.ratio("durable posts: Fanline / textbook", sides.Fanline, sides.textbook, { atLeast: 2 });
  await profileIfWanted(bench, "durable-posts", rig.fanline.server, requests);
}
