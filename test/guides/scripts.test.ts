import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { launch } from "../cli/fanline-process.js";
import { blocksOf, installed, saveModule } from "./guide.js";

it.each(["existing-application", "tags-and-groups"])("the guide %s prints what it says", async (guide) => {
  const code = blocksOf(guide, "js").join("\n");
  const file = saveModule(code);
  const args = ["--import", pathToFileURL(installed("tsx")).href, file];
  const run = await launch(process.execPath, args, { cwd: dirname(file), env: { FORCE_COLOR: "0" } }).ended;
  expect(run.code, run.stderr).toBe(0);
  expect(run.stdout.trimEnd().split("\n")).toEqual(code.match(/(?<=^\/\/ → ).*/gm));
});
