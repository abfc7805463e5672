import { expect, it } from "vitest";
import { OPERATIONS_BY_NAME } from "../../src/engine/assemble.js";
import { readingAs, VISITOR } from "../../src/model/principal.js";
import { SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

// Named here, and not taken from the definitions, so that a new operation is closed to all until somebody says otherwise.
const ANYBODY = [
  ...["getAccount", "getPost", "posts", "replies", "reactions"],
  ...["followers", "following", "isFollowing", "getFollow"],
];
const OWNER = [
  ...["timeline", "live", "notifications", "markSeen", "markRead"],
  ...["requests", "mutes", "blocks", "isMuting", "isBlocking"],
];

/** The operations that get as far as their input, which is wrong for every one of them. */
async function openTo(principal) {
  const { node } = await startWorld(SQLITE);
  const open = [];
  for (const [name, operation] of Object.entries(OPERATIONS_BY_NAME)) {
    const error = await node.engine
      .call(operation, principal, { account: "ann", nonsense: 1 })
      .catch((e) => e);
    expect(["forbidden", "invalid_input"], name).toContain(error.code);
    if (error.code !== "forbidden") open.push(name);
  }
  return open.sort();
}

it.each([
  ["a visitor", VISITOR, ANYBODY],
  ["another account that reads", readingAs("bob"), ANYBODY],
  ["the account, reading", readingAs("ann"), [...ANYBODY, ...OWNER]],
])("the engine itself refuses %s all else", async (_, principal, open) => {
  expect(await openTo(principal)).toEqual(open.toSorted());
});

it("only the application may import, export or subscribe", async () => {
  const { engine } = (await startWorld(SQLITE)).node;
  const writer = { ...readingAs("ann"), scope: "write" };
  const forbidden = { code: "forbidden" };
  await expect(engine.importRecords(writer, [])).rejects.toMatchObject(forbidden);
  await expect(engine.exportRecords(writer).next()).rejects.toMatchObject(forbidden);
  expect(() => engine.subscriptions(writer)).toThrow(expect.objectContaining(forbidden));
});
