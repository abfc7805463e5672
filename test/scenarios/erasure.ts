import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { DATABASE_FILE } from "../../src/backends/sqlite/driver.js";
import { openDatabase } from "../../src/model/sqlite.js";
import { feedsOf } from "../support/calls.js";
import { type Deployment, servers } from "../support/deployments.js";
import { checkAccount, checkPost } from "../support/lookups.js";
import type { Write } from "../support/oracle.js";
import { waitUntil } from "../support/servers/process.js";
import { type Node, startWorld, type World } from "../support/world.js";

const NAME = "Zebedee";
const WORDS = "my-own-words";
const erase: Write = { op: "erase", account: NAME };

async function rowsByTable({ site }: World): Promise<[table: string, rows: unknown[]][]> {
  if (site.dataDir) {
    const database = openDatabase(join(site.dataDir, DATABASE_FILE), { readOnly: true });
    try {
      const tables = database
        .prepare("select name from sqlite_schema where type = 'table'")
        .all()
        .map(({ name }) => name as string);
      return tables.map((table) => {
        const select = database.prepare(`select * from ${table}`);
        select.setReadBigInts(true);
        return [table, select.all().map((row) => Object.values(row).join())];
      });
    } finally {
      database.close();
    }
  }
  const postgres = await servers.postgres();
  const schema = site.databaseSchema;
  const tables = await postgres.query("select tablename from pg_tables where schemaname = $1", [schema]);
  const selects = tables.map(
    ({ tablename: table }) =>
      `select '${table}' as name, array(select whole::text from ${schema}.${table} as whole) as rows`,
  );
  return (await postgres.query(selects.join(" union all "))).map(({ name, rows }) => [name, rows]);
}

async function tablesHolding(world: World, text: string): Promise<string[]> {
  return (await rowsByTable(world))
    .filter(([, rows]) => JSON.stringify(rows).includes(text))
    .map(([table]) => table);
}

/** The name is kept until every reader of the log has passed the erasure. */
async function forgotten(node: Node): Promise<void> {
  await waitUntil("the erasure to be forgotten", async () => {
    await node.purged();
    return (await node.store.erasures.list()).length === 0;
  });
}

export function erasureScenarios(deployment: Deployment): void {
  describe("an erased account", () => {
    it("loses its inbox for good, though a fan-out to it was under way", async () => {
      const { node } = await startWorld(deployment);
      await node.follow(NAME, "bob");
      await node.warm(NAME);
      const [{ key } = { key: 0 }] = await node.store.accounts.byName([NAME]);
      expect(await node.tap.inboxes?.read(key, 1)).toBeDefined();
      const push = node.tap.hold("inboxes.push", "before");
      await node.post("bob", "in flight");
      await push.reached;
      await node.write(erase);
      push.release();
      await node.settled();
      await node.tap.redeliver();
      await node.post("bob", "later");
      await node.settled();
      expect(await node.readAll(NAME)).toEqual([]);
      expect(await node.tap.inboxes?.read(key, 1)).toBeUndefined();
      expect(await node.tap.inboxes?.push([{ readers: Uint32Array.of(key), ids: [1n] }])).toBe(0);
    });

    it("is in no table after the purge, and every count is exact", async () => {
      const { world, node } = await startWorld(deployment);
      await node.follow(NAME, "bob");
      await node.follow("ada", NAME, "bob");
      const own = await node.post(NAME, WORDS, {
        externalId: WORDS,
        type: WORDS,
        data: [WORDS],
        feeds: ["tag"],
      });
      const { id } = await node.post("bob", "stays", { feeds: [NAME, "tag"] });
      const reply = await node.post("bob", "a reply", { replyTo: own.id });
      const deleted = await node.post(NAME, "deleted before the erasure", { type: WORDS });
      await node.write(
        { op: "deletePost", post: deleted.id },
        { op: "post", author: NAME, text: WORDS, replyTo: id },
        { op: "post", author: NAME, repostOf: id },
        { op: "post", author: "bob", repostOf: own.id },
        { op: "deletePost", post: { author: NAME, externalId: `${WORDS} 2` } },
        { op: "react", account: NAME, post: id, kind: "wow" },
        { op: "react", account: "ada", post: id, kind: "like" },
        { op: "mute", account: "bob", target: NAME },
        { op: "block", account: NAME, target: "cy" },
        { op: "updateAccount", account: NAME, data: WORDS },
      );
      await node.warm("ada");
      for (const text of [NAME, WORDS]) expect(await tablesHolding(world, text)).toContain("posts");

      await node.write(erase);
      expect(await node.readAll("ada")).toEqual(["stays"]);
      await forgotten(node);
      for (const text of [NAME, WORDS]) expect(await tablesHolding(world, text)).toEqual([]);
      for (const account of ["ada", "bob", "cy", "tag", NAME])
        await checkAccount(node.engine, world.oracle, account);
      for (const post of [id, own.id, reply.id]) await checkPost(node.engine, world.oracle, post, "ada");
    });

    if (deployment.queued) return;

    it("is no longer named by the posts that notified it", async () => {
      const { world, node } = await startWorld(deployment);
      await node.post("bob", "hello", { notify: [NAME, "ada"] });
      await node.warm("bob");
      await node.write(erase);
      await forgotten(node);
      expect((await node.read("bob")).page.items).toMatchObject([{ notify: ["ada"] }]);
      expect(await tablesHolding(world, NAME)).toEqual([]);
    });

    it("is purged by a restarted process, which spares the name's new owner", async () => {
      const { world, node } = await startWorld(deployment, { worker: false });
      const fans = Array.from({ length: 600 }, (_, at) => `fan ${at}`);
      await node.import(fans.map((follower) => ({ kind: "follow", follower, followee: NAME })));
      await node.post(NAME, WORDS);
      await node.write(erase);
      await node.purgeOnce();
      expect(await node.store.erasures.list()).toMatchObject([{ purged: false }]);
      expect((await feedsOf(node.engine).getAccount("fan 599")).followingCount).toBe(1);
      await node.follow("ada", NAME);
      await node.post(NAME, "a new start");

      const next = await node.restart();
      expect(await next.readAll("fan 599")).toEqual([]);
      await waitUntil("the purge to end", async () =>
        (await next.store.erasures.list()).every(({ purged }) => purged),
      );
      world.oracle.purging = false;
      for (const account of [NAME, "fan 0", "fan 599"])
        await checkAccount(next.engine, world.oracle, account);
      expect(await next.readAll("ada")).toEqual(["a new start"]);
    });
  });
}
