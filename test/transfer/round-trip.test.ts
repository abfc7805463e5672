import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { openEngine } from "../../src/library/open-engine.js";
import { SILENT } from "../../src/ports/logger.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { exportAll } from "../../src/transfer/export.js";
import { importFile } from "../../src/transfer/import.js";
import { feedsOf } from "../support/calls.js";
import { tempFolder } from "../support/servers/process.js";
import { inPieces, read } from "./read.js";

async function freshEngine() {
  const engine = await openEngine(resolveSettings({ dataDir: tempFolder("transfer") }, {}), SILENT);
  onTestFinished(() => engine.close());
  return engine;
}

it("imports up to the first row that the engine refuses, names its line, and finishes once it is mended", async () => {
  const engine = await freshEngine();
  const rows = Array.from({ length: 1_000 }, (_, at) => `bob,${at},2020-01-01`);
  const run = (lines) =>
    importFile(engine, "posts", inPieces(["# note", "author,id,date", ...lines].join("\n")));
  const broken = rows.with(600, "bob,600,2099-01-01").with(601, "b\u0001,601,2020-01-01");
  await expect(run(broken)).rejects.toThrow(/^Line 603: createdAt is more than a minute in the future/);
  expect(await run(rows)).toEqual({ added: 400, present: 600, skipped: 0 });
});

it("refuses an option that it does not know, and does nothing", async () => {
  const feeds = await openFanline({ dataDir: tempFolder("transfer") });
  onTestFinished(() => feeds.close());
  const folder = tempFolder("export");
  const refusal = (name) => ({ code: "invalid_input", message: expect.stringContaining(`"${name}"`) });
  await expect(feeds.export(join(folder, "ann.jsonl"), { account: "ann" })).rejects.toMatchObject(
    refusal("account"),
  );
  expect(readdirSync(folder)).toEqual([]);
  await expect(feeds.import("follows", inPieces("1 2\n"), { dryrun: true })).rejects.toMatchObject(
    refusal("dryrun"),
  );
  await expect(feeds.import("follows", inPieces("1 2\n"), { dryRun: "no" })).rejects.toThrow(
    /dryRun must be/,
  );
  expect(await feeds.export(join(folder, "all.jsonl"))).toEqual({ records: 0 });
});

it("imports accounts with their data", async () => {
  const engine = await freshEngine();
  await importFile(engine, "accounts", inPieces('Data;User ID\n"{""name"":""Bond""}";007\n'));
  expect((await feedsOf(engine).getAccount("007")).data).toEqual({ name: "Bond" });
  expect((await read("accounts", "user;id\nbob;7\n")).records).toEqual([{ kind: "account", id: "7" }]);
});

it("notices an export that is cut off anywhere, lacks a line, or is from a newer version", async () => {
  const engine = await freshEngine();
  await importFile(engine, "follows", inPieces("1 2\n3 4\n"));
  const file = join(tempFolder("export"), "all.jsonl");
  expect(await exportAll(engine, file)).toEqual({ records: 6 });
  const whole = readFileSync(file, "utf8").trimEnd();
  expect((await read("all", whole)).error).toBeUndefined();
  for (let length = 0; length < whole.length; length++) {
    expect((await read("all", whole.slice(0, length))).error).toMatch(/cut.off|empty/);
  }
  expect((await read("all", whole.split("\n").toSpliced(1, 1).join("\n"))).error).toMatch(
    /^Line 7: .* the 5 records above/,
  );
  expect((await read("all", whole.replace('"version":2', '"version":3'))).error).toMatch(/Upgrade/);
});

it("leaves the last export in place when a new one fails", async () => {
  const engine = await freshEngine();
  const folder = tempFolder("export");
  const file = join(folder, "all.jsonl");
  writeFileSync(file, "earlier");
  await engine.close();
  await expect(exportAll(engine, file)).rejects.toMatchObject({ code: "closed" });
  expect([readdirSync(folder), readFileSync(file, "utf8")]).toEqual([["all.jsonl"], "earlier"]);
});

it("carries what keeps an erased name out of later imports, and not the name", async () => {
  const [first, second, third] = [await freshEngine(), await freshEngine(), await freshEngine()];
  const backfill = (engine) => importFile(engine, "follows", inPieces("leaver bob\nreused bob\n"));
  const exported = async (engine) => {
    const file = join(tempFolder("export"), "all.jsonl");
    await exportAll(engine, file);
    return readFileSync(file, "utf8");
  };
  await backfill(first);
  const before = await exported(first);
  await feedsOf(first).batch([
    { op: "erase", account: "leaver" },
    { op: "erase", account: "reused" },
    { op: "follow", follower: "reused", followee: "bob" },
  ]);
  const after = await exported(first);
  expect(after).not.toContain("leaver");

  await importFile(second, "all", inPieces(after));
  expect(await importFile(second, "all", inPieces(after))).toMatchObject({ added: 0, skipped: 0 });
  expect(await backfill(second)).toEqual({ added: 0, present: 1, skipped: 1 });
  // Moved again, with an older export straight after it.
  await importFile(third, "all", inPieces((await exported(second)) + before));
  expect(await exported(third)).not.toContain("leaver");

  // It would shut the name's next holder out until then.
  const ahead = after.replace(/"erasedAt":"\d{4}/, '"erasedAt":"2100');
  await expect(importFile(third, "all", inPieces(ahead))).rejects.toThrow(/erasedAt is more than a minute/);
});
