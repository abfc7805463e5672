import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parseOptions } from "../../src/simulate/options.js";
import { fanline } from "../cli/fanline-process.js";
import { freePort, tempFolder } from "../support/servers/process.js";

const SHORT = ["--requests", "100", "--rounds", "3"];

it("measures a file's graph on scratch databases, whatever the environment names", async () => {
  const folder = tempFolder("simulate");
  const [file, chart, scratch] = ["follows.csv", "chart.svg", "scratch"].map((name) => join(folder, name));
  mkdirSync(scratch);
  // Each of 12 accounts follows the next three, and one row is there twice.
  const rows = Array.from(
    { length: 36 },
    (_, at) => `<b>${at % 12},<b>${(at + 1 + Math.floor(at / 12)) % 12}`,
  );
  writeFileSync(file, ["follower,followee", ...rows, rows[0]].join("\n"));
  const env = {
    TMPDIR: scratch,
    FANLINE_DATA_DIR: join(folder, "real"),
    FANLINE_DATABASE_URL: `postgres://127.0.0.1:${await freePort()}/real`,
    FANLINE_STRATEGY: "pull",
  };
  const flags = ["--active-share", "1", "--thresholds", "2,3", "--chart", chart, "--json", ...SHORT];
  const { code, stdout } = await fanline(["simulate", file, ...flags], { env });

  expect(code).toBe(0);
  const { graph, results } = JSON.parse(stdout);
  expect(graph).toEqual({ accounts: 12, follows: 36, mostFollowers: 3, readers: 12 });
  expect(results.map(({ name }) => name)).toEqual(["push", "hybrid 3", "hybrid 2", "pull"]);
  const [push, above, below, pull] = results.map(({ writesPerPost }) => writesPerPost);
  // Three followers and the author, less the posts of one author that share a write.
  expect(push).toBeGreaterThan(2);
  expect(push).toBeLessThanOrEqual(4);
  expect([above, below, pull]).toEqual([push, 0, 0]);
  expect(readFileSync(chart, "utf8")).toMatch(/^<svg[\s\S]*hybrid 2/);
  expect(readFileSync(chart, "utf8")).not.toMatch(/NaN|<b>/);
  expect(readdirSync(folder).sort()).toEqual(["chart.svg", "follows.csv", "scratch"]);
  expect(readdirSync(scratch).filter((name) => name.startsWith("fanline"))).toEqual([]);
}, 90_000);

it("prints a table and advice for a generated graph", async () => {
  const chart = join(tempFolder("simulate"), "chart.svg");
  const { stdout } = await fanline([
    "simulate",
    "--accounts",
    "200",
    "--follows",
    "8",
    "--chart",
    chart,
    ...SHORT,
  ]);
  expect(stdout).toMatch(
    /^200 accounts[\s\S]*^push +0 [\s\S]*^hybrid \d[\s\S]*^pull +200 +0 [\s\S]*(Keep|Set) /m,
  );
}, 90_000);

it.each([
  [{ accounts: Number.NaN }, /^accounts must be a number/],
  [{ activeShare: 30 }, /^activeShare must be a number/],
  [{ thresholds: [10, 1.5] }, /^thresholds.1 must be a whole/],
  [{ accounts: 1e7, follows: 100 }, /times follows must be at most/],
  [{ readsPerPost: 5_000 }, /would hold no post/],
])("refuses %j", (options, message) => {
  expect(() => parseOptions(options)).toThrow(message);
});
