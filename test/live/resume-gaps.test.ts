import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { SQLITE } from "../support/deployments.js";

// Each of these uses log positions that no change has, which must not be taken for a trimmed log.
it.each([
  ["a reply", (feeds, id) => feeds.post({ author: "stranger", replyTo: id })],
  ["a write that logs nothing", (feeds) => feeds.unfollow("stranger", "bob")],
])("resumes with no reset when the first thing missed is %s", async (_, missed) => {
  const feeds = await openFanline(await SQLITE.fresh());
  onTestFinished(() => feeds.close());
  await feeds.follow("alice", "bob");
  const { id } = await feeds.post({ author: "bob", text: "seen" });
  const { newer } = await feeds.timeline("alice");
  await missed(feeds, id);
  await feeds.post({ author: "bob", text: "missed" });
  const types: string[] = [];
  for await (const { type } of feeds.live("alice", { cursor: newer })) if (types.push(type) === 2) break;
  expect(types).toEqual(["ready", "post"]);
});
