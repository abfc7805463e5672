import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { APPLICATION } from "../../src/model/principal.js";
import { openParts, recorder } from "../events/support.js";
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

it.each([
  ["all that was read", 0, "post"],
  ["a write that logs nothing, too", 1, "post"],
  ["a change that was missed, too", 2, "reset"],
])("resumes a stream and a subscriber rightly when the log has lost %s", async (_, missed, first) => {
  const { feeds, engine, store } = await openParts(await SQLITE.fresh());
  onTestFinished(() => engine.close());
  await feeds.follow("alice", "bob");
  const { id } = await feeds.post({ author: "bob", text: "seen" });
  const { newer } = await feeds.timeline("alice");
  await (await feeds.subscribe("away", () => {})).close();
  if (missed > 0) await feeds.unfollow("stranger", "bob");
  if (missed > 1) await feeds.follow("stranger", "bob");
  await feeds.post({ author: "bob", externalId: "kept", replyTo: id });
  await store.log.trim(Number.MAX_SAFE_INTEGER);

  const heard = recorder();
  await feeds.subscribe("away", heard.handle);
  await heard.until("kept");
  expect(heard.labels()).toEqual(first === "reset" ? ["events.lost", "kept"] : ["kept"]);
  const frame = await new Promise((send) =>
    engine.services.streams.open(APPLICATION, "alice", { cursor: newer }, { send, beat() {}, end() {} }),
  );
  expect(frame).toMatchObject({ type: first });
});
