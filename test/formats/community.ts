import type { FeedApi, OperatorApi } from "../../src/client/index.js";
import { waitUntil } from "../support/servers/process.js";

export const ACCOUNTS = ["ada", "bob", "cyd", "dee", "zoë/雪", "tag:cats"];

/** A little of everything that can be stored. */
export async function populate(feeds: FeedApi & OperatorApi): Promise<string[]> {
  await feeds.updateAccount("dee", { private: true, data: { name: "Dee" } });
  for (const followee of ["bob", "cyd", "dee", "zoë/雪", "tag:cats"]) await feeds.follow("ada", followee);
  await feeds.follow("cyd", "bob");
  await feeds.follow("bob", "dee", { ask: true });
  await feeds.follow("bob", "cyd");
  await feeds.unfollow("bob", "cyd");
  await feeds.pin("cyd", "pull");
  await feeds.setThreshold(500);
  await feeds.timeline("ada");

  const first = await feeds.post({ author: "bob", externalId: "first", text: "Hello", feeds: ["tag:cats"] });
  const others = await feeds.batch([
    { op: "post", author: "bob", text: "Long ago", createdAt: "2020-02-02T02:02:02Z" },
    { op: "post", author: "cyd", text: "A reply", replyTo: first.id, notify: ["ada"] },
    { op: "post", author: "cyd", repostOf: first.id },
    { op: "post", author: "dee", text: "A quote", repostOf: first.id },
    {
      op: "post",
      author: "zoë/雪",
      text: "Tab\t, quote ', slash \\ and 😀",
      type: "note",
      data: { n: [1, null] },
    },
    { op: "post", author: "bob", text: "For followers", visibility: "followers" },
    { op: "post", author: "bob", externalId: "deleted", text: "Soon gone" },
  ]);
  await feeds.editPost(first.id, { text: "Hello again" });
  await feeds.deletePost({ author: "bob", externalId: "deleted" });
  for (const account of ["ada", "cyd", "dee"]) await feeds.react(first.id, "like", account);
  await feeds.unreact(first.id, "like", "dee");
  await feeds.mute("cyd", "dee");
  await feeds.block("zoë/雪", "cyd");
  await feeds.post({ author: "leaver", text: "Goodbye" });
  await feeds.erase("leaver");
  await feeds.follow("ada", "not yet", { ask: true });
  await feeds.post({ author: "cyd", text: "For Dee's followers", feeds: ["dee", "tag:cats"] });
  await feeds.react(first.id, "wow", "ada");
  await feeds.follow("dee", "ada");
  const notified = async () => (await feeds.notifications("ada")).items.some(({ type }) => type === "follow");
  await waitUntil("the last notification", notified);
  await feeds.unreact(first.id, "wow", "ada");
  const undone = async () => (await feeds.notifications("bob")).items.every(({ kind }) => kind !== "wow");
  await waitUntil("a notification to be undone", undone);
  const { items, newer } = await feeds.notifications("bob");
  await feeds.markSeen("bob", newer);
  await feeds.markRead("bob", [items[0].id]);
  return [first.id, ...others.slice(0, -1).map(({ post }) => post.id)];
}

/** A method, and its arguments. */
export type Call = [method: string, ...given: unknown[]];

export function callsFor(posts: string[]): Call[] {
  const lists = [
    "getAccount",
    "posts",
    "followers",
    "following",
    "requests",
    "mutes",
    "blocks",
    "notifications",
  ];
  return [
    ...ACCOUNTS.flatMap((account): Call[] => [
      ["timeline", account, { include: ["reactions", "authors"] }],
      ...lists.map((list): Call => [list, account]),
    ]),
    ...["replies", "reactions"].map((list): Call => [list, posts[0]]),
    ...posts.map((post): Call => ["getPost", post, { viewer: "cyd" }]),
    ["deadLetters"],
    ["post", { author: "bob", externalId: "deleted", text: "Soon gone" }],
    ["post", { author: "bob", externalId: "first", text: "Other content" }],
  ];
}

/** Leaves out `newer`, which moves with the log. */
export async function answerTo(feeds: FeedApi, [method, ...given]: Call): Promise<unknown> {
  // Format 1's calls are from when a read with no viewer showed everything.
  const unstated =
    given.length === 1 && /^(getAccount|posts|followers|following|replies|reactions)$/.test(method);
  const answer = await feeds[method](...given, ...(unstated ? [{ unrestricted: true }] : [])).catch(
    ({ code }) => ({ error: code }),
  );
  return JSON.parse(JSON.stringify(answer, (key, value) => (key === "newer" ? undefined : value)));
}
