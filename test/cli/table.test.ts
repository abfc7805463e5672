import { expect, it } from "vitest";
import { table } from "../../src/cli/table.js";

it("lines up columns whose text is wider or narrower than its length", () => {
  const rows = [
    ["雪国", "1", "pull"],
    ["zoe\u0308", "1,200", ""],
  ];
  expect(table(rows, ["left", "right", "left"])).toEqual(["雪国      1  pull", "zoe\u0308   1,200"]);
});
