import { expect, it } from "vitest";
import { OPERATIONS_BY_NAME } from "../../src/engine/assemble.js";

// A browser cannot load the definitions, so the client has a table that is made from them. This test makes it.
it("the client's table is up to date; if not, run `npm run generate`", async () => {
  const rows = Object.entries(OPERATIONS_BY_NAME)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(
      ([name, { route, args, example, gives, noContent }]) =>
        `  ${name}: ${JSON.stringify({ route, args, body: example && true, gives, noContent })},`,
    );
  const lines = [
    "// Made from the operations' definitions by `npm run generate`.",
    "",
    'import type { ClientCall } from "../model/signature.js";',
    "",
    "// biome-ignore format: one operation a line",
    "export default {",
    ...rows,
    "} satisfies Record<string, ClientCall>;",
    "",
  ];
  await expect(lines.join("\n")).toMatchFileSnapshot("../../src/client/calls.ts");
});
