import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Connection } from "../../src/backends/sqlite/connection.js";
import { openFanline } from "../../src/index.js";
import { fanline, freshDataDir } from "../cli/fanline-process.js";
import { tempFolder } from "../support/servers/process.js";

it("leaves everything in one file once it is closed", async () => {
  const dataDir = tempFolder("binding");
  const feeds = await openFanline({ dataDir });
  await feeds.post({ author: "bob" });
  await feeds.timeline("bob");
  await feeds.close();
  expect(readdirSync(dataDir)).toEqual(["fanline.db"]);
});

it("refuses text that the binding would cut short", async () => {
  const connection = new Connection(join(tempFolder("binding"), "test.db"));
  onTestFinished(() => connection.close());
  connection.run("create table names (name text)");
  await expect(connection.insert("names", ["name"], [["bob\0by"]])).rejects.toThrow(/NUL/);
  expect(() => connection.run("select $1", ["bob\0by"])).toThrow(/NUL/);
});

it("names a missing binary as the cause, and needs none for other work", async () => {
  // The binding's loader then looks for the binary of a processor that has none.
  const env = { npm_config_arch: "none" };
  const { code, stderr } = await fanline(["migrate", "--data-dir", freshDataDir()], { env });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^fanline: Cannot load SQLite .*No native build.*\n$/);
  expect(stderr).not.toContain("FANLINE_DATA_DIR");
  expect(
    await fanline(["token", "ann"], { env: { ...env, FANLINE_ADMIN_KEY: "k".repeat(32) } }),
  ).toMatchObject({ code: 0 });
});
