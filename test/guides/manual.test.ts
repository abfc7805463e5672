import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { launch } from "../cli/fanline-process.js";
import { installed, saveModule } from "./guide.js";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs", { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join("docs", name)),
];

const read = (page) => readFileSync(page, "utf8");
const prose = (page) => read(page).replace(/^```.*?^```$/gms, "");

const examples = ["README.md", "docs/library.md"].flatMap((page) =>
  Array.from(read(page).matchAll(/^```ts\n(.*?)^```$/gms), ([, code], at) => [page, at + 1, code]),
);

it.each(examples)("in %s, example %i prints what its comments say", async (_page, _number, code) => {
  const file = saveModule(code);
  const args = ["--import", pathToFileURL(installed("tsx")).href, file];
  const run = await launch(process.execPath, args, { cwd: dirname(file), env: { FORCE_COLOR: "0" } }).ended;
  expect(run.code, run.stderr).toBe(0);
  expect(run.stdout.trimEnd().split("\n")).toEqual(code.match(/(?<=console\.log\(.*\); \/\/ ).*/g));
});

it("has no link to a page or a heading that is not there", () => {
  const anchorsOf = (page) =>
    Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    Array.from(prose(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)).flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
