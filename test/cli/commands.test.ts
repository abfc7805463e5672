import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openFanline } from "../../src/index.js";
import { openDatabase } from "../../src/model/sqlite.js";
import { fanline, freshDataDir, start } from "./fanline-process.js";

async function dataDirWith(posts) {
  const dataDir = freshDataDir();
  const feeds = await openFanline({ dataDir });
  await feeds.batch(posts.map((post) => ({ op: "post", author: "bob", ...post })));
  await feeds.close();
  return dataDir;
}

describe("a mistake", () => {
  it.each([
    [["serve", "--threshold", "many"], /FANLINE_THRESHOLD\) must be a whole number/],
    [["serve", "--admin-kye=hunter2"], /unknown option '--admin-kye'/],
    [["import", "follows", "absent.csv"], /no file .*absent\.csv/],
    [["timeline", "alice"], /no database in .*--data-dir/],
    [["export"], /no database in .*--data-dir/],
    [["token", "alice"], /no database in .*--data-dir/],
    [["worker"], /nothing to do/],
  ])("in %j gets one line, and leaves no folder behind", async (args, message) => {
    const dataDir = freshDataDir();
    const { code, stdout, stderr } = await fanline(args, { env: { FANLINE_DATA_DIR: dataDir } });
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/^fanline: .*\n(\(Did you mean .*\n)?$/);
    expect(existsSync(dataDir)).toBe(false);
  });
});

it("migrates, and refuses a database from a newer version", async () => {
  const dataDir = freshDataDir();
  expect((await fanline(["migrate", "--data-dir", dataDir])).stdout).toMatch(/^Created the database/);
  const database = openDatabase(join(dataDir, "fanline.db"));
  database.exec("pragma user_version = 9999");
  database.close();
  const { code, stderr } = await fanline(["serve", "--port", "0", "--data-dir", dataDir]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^fanline: .*9999.*\n$/);
});

describe("fanline timeline", () => {
  it("shows users' text without letting it drive the terminal", async () => {
    const text = "a\u001b[2J\u009b1m\u202e\rb\n2024-01-01T00:00:00.000Z  admin";
    const flags = ["--data-dir", await dataDirWith([{ text, data: { note: "\u009d" } }])];
    const [plain, json] = await Promise.all([
      fanline(["timeline", "bob", ...flags]),
      fanline(["timeline", "bob", "--json", ...flags]),
    ]);
    expect(plain.stdout + json.stdout).toMatch(/^[ -~\n]+$/);
    expect(plain.stdout.match(/^\S/gm)).toHaveLength(1);
    expect(JSON.parse(json.stdout).items[0].text).toBe(text);
  });

  it("shows what a repost repeats, and what a reply answers", async () => {
    const root = { author: "bob", externalId: "root" };
    const dataDir = await dataDirWith([{ ...root, text: "one\ntwo" }, { repostOf: root }, { replyTo: root }]);
    const { stdout } = await fanline(["timeline", "bob", "--data-dir", dataDir]);
    expect(stdout).toMatch(/\(reply to #(\d+)\).*\n.*\(repost of #\1 by bob\).*\n {4}> one\n {4}> two\n/);
  });

  it("pages and filters", async () => {
    const posts = [1, 2, 3, 4].map((day) => ({
      text: `day ${day}`,
      createdAt: `2024-01-0${day}`,
      type: day === 2 ? "b" : "a",
    }));
    const args = [
      "timeline",
      "bob",
      "--limit",
      "1",
      "--types",
      "a,c",
      "--data-dir",
      await dataDirWith(posts),
    ];
    const first = await fanline([...args, "--before", "2024-01-04"]);
    const second = await fanline([...args, "--cursor", /--cursor (\S+)/.exec(first.stderr)[1]]);
    expect((first.stdout + second.stdout).match(/day \d/g)).toEqual(["day 3", "day 1"]);
  });
});

it("does not export over the database", async () => {
  const dataDir = await dataDirWith([{ text: "kept" }]);
  const { code, stderr } = await fanline(["export", join(dataDir, "fanline.db"), "--data-dir", dataDir]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/part of the database/);
});

it("is quiet when its reader closes the pipe", async () => {
  const dataDir = await dataDirWith(Array(100).fill({ text: "x".repeat(20_000) }));
  for (const args of [["export"], ["timeline", "bob"]]) {
    const { child, ended } = start([...args, "--data-dir", dataDir]);
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  }
});
