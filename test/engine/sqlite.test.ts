import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { Connection } from "../../src/backends/sqlite/connection.js";
import { SQLITE as DIALECT } from "../../src/backends/sqlite/dialect.js";
import { DATABASE_FILE, openSqliteDriver } from "../../src/backends/sqlite/driver.js";
import { TOP } from "../../src/model/post-id.js";
import { APPLICATION } from "../../src/model/principal.js";
import { feedsOf } from "../support/calls.js";
import { SQLITE } from "../support/deployments.js";
import { checkAccount, checkPost } from "../support/lookups.js";
import { startWorld, type World } from "../support/world.js";

const fileOf = ({ site }: World): string => join(site.dataDir as string, DATABASE_FILE);

function connect(world: World): Connection {
  const connection = new Connection(fileOf(world));
  onTestFinished(() => connection.close());
  return connection;
}

it("refuses a database from a newer version, and leaves its bytes alone", async () => {
  const { world, node } = await startWorld(SQLITE);
  await node.post("bob", "precious");
  await node.stop();
  const future = connect(world);
  future.run("pragma user_version = 999");
  future.close();
  const bytes = readFileSync(fileOf(world));
  await expect(world.start()).rejects.toMatchObject({
    code: "incompatible_database",
    message: expect.stringContaining("Upgrade"),
  });
  expect(readFileSync(fileOf(world)).equals(bytes)).toBe(true);
});

it("upgrades a database of an older format whole or not at all", async () => {
  const { world, node } = await startWorld(SQLITE);
  await node.post("bob", "precious");
  await node.stop();
  const driver = await openSqliteDriver(world.site.dataDir as string);
  onTestFinished(() => driver.close());
  const copyNames = () => ["create table extra as select name from accounts"];
  const [latest, next] = [MIGRATIONS.length, MIGRATIONS.length + 1];

  await expect(driver.migrate([...MIGRATIONS, copyNames, () => ["nonsense"]])).rejects.toThrow();
  expect(await driver.migrate([...MIGRATIONS, copyNames])).toEqual({ from: latest, to: next });
  expect(await driver.migrate([...MIGRATIONS, copyNames])).toEqual({ from: next, to: next });
  expect(await driver.query("select name from extra")).toEqual([["bob"]]);
  await expect(world.start()).rejects.toMatchObject({ code: "incompatible_database" });
});

it("searches an index in every statement of reading, writing and fan-out", async () => {
  const { world, node } = await startWorld(SQLITE, { inboxSize: 1 });
  await node.settled();
  const run = vi.spyOn(Connection.prototype, "run");
  onTestFinished(() => run.mockRestore());
  await node.follow("ada", "bob", "cy");
  await node.warm("ada");
  const { newer } = await node.read("ada");
  const [id = ""] = await node.posts("bob", 3, { feeds: ["cy"] });
  await node.post("bob", "named", { externalId: "1" });
  await node.write({ op: "editPost", post: { author: "bob", externalId: "1" }, text: "edited" });
  await node.write({ op: "deletePost", post: id });
  await node.unfollow("ada", "cy");
  await node.readAll("ada");
  await node.read("ada", {}, newer);
  await feedsOf(node.engine).getPost({ author: "bob", externalId: "1" });
  await feedsOf(node.engine).getFollow("ada", "bob");
  await feedsOf(node.engine).followers("bob");
  await feedsOf(node.engine).following("ada");
  const { id: parent } = await node.post("cy", "a thread");
  await node.post("bob", "a reply", { replyTo: parent });
  await node.write(
    { op: "react", account: "ada", post: parent, kind: "like" },
    { op: "block", account: "ada", target: "di" },
  );
  const replies = { kind: "replies", post: parent, viewer: "ada" } as const;
  await checkPost(node.engine, world.oracle, parent, "ada");
  await checkAccount(node.engine, world.oracle, "ada", "ada");
  await node.read(replies, {}, (await node.read(replies)).newer);
  for await (const records of node.engine.exportRecords(APPLICATION)) expect(records).not.toEqual([]);

  const statements = new Map(run.mock.calls.map(([sql, values]) => [sql, values]));
  const connection = connect(world);
  const steps = [...statements].flatMap(([sql, values]) =>
    /^\s*(select|update|delete)/.test(sql)
      ? connection.run(`explain query plan ${sql}`, values).map((row) => `${row[3]}: ${sql}`)
      : [],
  );
  expect(steps.filter((step) => step.startsWith("SEARCH")).length).toBeGreaterThan(20);
  // `head` has one row, `leases` a few, and `erasures` and `strandings` only those under way. A JSON list, and its
  // `totals`, are the statement's parameter. `first` and `member` are subqueries with a limit.
  expect(
    steps.filter((step) =>
      /^SCAN (?!head|leases|erasures|strandings|json_each|totals|first|member|CONSTANT ROW)|AUTOMATIC/.test(
        step,
      ),
    ),
  ).toEqual([]);
});

it("visits few rows for a cold reader, whether its authors are dormant or prolific", async () => {
  const { world, node } = await startWorld(SQLITE);
  await node.posts("dormant", 3);
  const authors = Array.from({ length: 10 }, (_, at) => `author ${at}`);
  await node.engine.importRecords(
    APPLICATION,
    Array.from({ length: 10_000 }, (_, at) => ({ kind: "post", author: authors[at % 10] })),
  );

  const connection = connect(world);
  let visited = 0;
  connection.database.function("visit", { useBigIntArguments: true }, (_id) => ++visited);
  const counting = DIALECT.newestEntries.replace("order by", "and visit(post_id) order by");
  async function visits(names: string[]): Promise<number> {
    const keys = (await node.store.accounts.byName(names)).map(({ key }) => key);
    visited = 0;
    connection.run(counting, [DIALECT.list(keys), TOP, 20]);
    return visited;
  }
  expect(await visits(["dormant"])).toBe(3);
  expect(await visits(authors)).toBeLessThanOrEqual(authors.length * 21);
});
