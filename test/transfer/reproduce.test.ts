import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { pick as pickWith, seeded } from "../../src/workload/random.js";
import { tempFolder } from "../support/servers/process.js";

const NAMES = ["ann", "bob", "cy", "di", "ed", "tag", "club", "leaver"];
const STEPS = 400;

async function fresh() {
  const feeds = await openFanline({ dataDir: tempFolder("transfer") });
  onTestFinished(() => feeds.close());
  return feeds;
}

/** Random writes of every kind. Those that the rules refuse are part of the game. */
async function live(feeds, seed) {
  const random = seeded(seed);
  const pick = (items) => pickWith(random, items);
  const posts = [];
  const post = async (fields) => {
    const visibility = pick([undefined, undefined, undefined, "public", "followers", "feeds"]);
    const named = pick([undefined, undefined, ["tag"], ["club"], ["tag", "leaver"], ["leaver"]]);
    posts.push((await feeds.post({ author: pick(NAMES), visibility, feeds: named, ...fields })).id);
  };
  const pair = (method, options?) => () => feeds[method](pick(NAMES), pick(NAMES), options);
  const steps = [
    ...Array(3).fill((at) => post({ text: `post ${at}`, externalId: pick([undefined, at]) })),
    ...Array(2).fill((at) => post({ text: `reply ${at}`, replyTo: pick(posts), notify: ["ann"] })),
    (at) => post({ text: pick([undefined, `quote ${at}`]), repostOf: pick(posts) }),
    () => feeds.deletePost(pick(posts)),
    (at) => feeds.editPost(pick(posts), { data: { at } }),
    () => feeds[pick(["react", "react", "unreact"])](pick(posts), pick(["like", "wow"]), pick(NAMES)),
    () => feeds.updateAccount(pick(NAMES), { private: pick([true, false, false]), data: { seed } }),
    ...Array(2).fill(pair("follow", { ask: true })),
    () => pair(pick(["approve", "unfollow", "mute", "unmute", "unmute", "block", "unblock", "unblock"]))(),
  ];
  await post({ visibility: undefined });
  for (let at = 0; at < STEPS; at++) {
    await pick(steps)(at).catch((error) =>
      expect(error.code).toMatch(/not_found|forbidden|conflict|invalid/),
    );
  }
  await feeds.batch([
    { op: "updateAccount", account: "club", private: true },
    { op: "follow", follower: "waiter", followee: "club", ask: true },
    { op: "erase", account: "leaver" },
  ]);
  return posts;
}

async function everythingSeen(feeds, posts) {
  const page = { limit: 200, unrestricted: true };
  const full = { limit: 200, include: ["reactions", "authors"] };
  const outcome = (read) =>
    read.then(
      ({ next, newer, ...rest }) => rest,
      ({ code }) => code,
    );
  const members = async (read) => (await read).items.map((item) => JSON.stringify(item)).sort();
  const seen = {};
  for (const viewer of [...NAMES, "waiter", "stranger"]) {
    seen[`timeline of ${viewer}`] = await outcome(feeds.timeline(viewer, full));
    for (const list of ["followers", "following", "requests", "mutes", "blocks"]) {
      seen[`${list} of ${viewer}`] = await members(feeds[list](viewer, page));
    }
    for (const name of NAMES) {
      seen[`${name} to ${viewer}`] = await outcome(feeds.getAccount(name, { viewer }));
      seen[`posts of ${name} to ${viewer}`] = await outcome(feeds.posts(name, { ...full, viewer }));
    }
  }
  for (const id of posts) seen[`replies to ${id}`] = await outcome(feeds.replies(id, page));
  return seen;
}

it.each([1, 2, 3])("an export reproduces all that each viewer sees (seed %i)", async (seed) => {
  const [source, target] = [await fresh(), await fresh()];
  const posts = await live(source, seed);
  const file = join(tempFolder("export"), "all.jsonl");
  await source.export(file);
  expect(readFileSync(file, "utf8")).not.toContain("leaver");
  await target.import("all", file);
  expect(await target.import("all", file)).toMatchObject({ added: 0 });

  const copied = await everythingSeen(target, posts);
  expect(copied["requests of club"].join()).toContain("waiter");
  expect(JSON.stringify(copied)).toMatch(/"original".*"replyTo"/);
  // The source's counts include the erased account until its purge is over.
  await expect.poll(() => everythingSeen(source, posts), { timeout: 5_000 }).toEqual(copied);
});
