import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { Checkpoints } from "../../src/backends/sqlite/checkpoints.js";
import { Connection } from "../../src/backends/sqlite/connection.js";
import { tempFolder } from "../support/servers/process.js";

it("puts checkpoints off for bulk inserts, unless another process has been writing", async () => {
  const path = join(tempFolder("checkpoints"), "test.db");
  const [writer, other] = [new Connection(path), new Connection(path)];
  onTestFinished(() => {
    for (const each of [writer, other]) each.close();
  });
  writer.database.exec("pragma journal_mode = wal; create table numbers (value integer)");
  const checkpoints = new Checkpoints(writer);
  async function pagesAfter(rows: number) {
    writer.run("begin immediate");
    await writer.insert(
      "numbers",
      ["value"],
      Array.from({ length: rows }, (_, at) => [at]),
    );
    checkpoints.beforeCommit();
    writer.run("commit");
    return Number(writer.database.prepare("pragma wal_autocheckpoint").get()[0]);
  }

  const usual = await pagesAfter(1);
  expect(await pagesAfter(5_003)).toBeGreaterThan(usual);
  expect(await pagesAfter(5_003)).toBeGreaterThan(usual);
  expect(await pagesAfter(1)).toBe(usual);
  other.run("insert into numbers values (0)");
  expect(await pagesAfter(5_003)).toBe(usual);
  expect(await pagesAfter(5_003)).toBe(usual);
  expect(other.run("select count(*) from numbers")).toEqual([[20_015n]]);
});
