import { expect, it, vi } from "vitest";
import { SQLITE } from "../support/deployments.js";
import { startWorld } from "../support/world.js";

it("does not show a blocked account's kind of reaction because another gives it during the read", async () => {
  const { node } = await startWorld(SQLITE);
  const { id } = await node.post("ann", "Hello");
  await node.write(
    { op: "react", post: id, kind: "wow", account: "troll" },
    { op: "block", account: "ann", target: "troll" },
  );
  const { reactors } = node.store.reactions;
  vi.spyOn(node.store.reactions, "reactors").mockImplementationOnce(async (queries) => {
    await node.write({ op: "react", post: id, kind: "wow", account: "friend" });
    return reactors(queries);
  });
  const { page } = await node.read("ann", { include: ["reactions"] });
  expect(page.items[0].reactions).toEqual({});
});
