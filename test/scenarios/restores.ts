import { join } from "node:path";
import { expect, it } from "vitest";
import { DATABASE_FILE } from "../../src/backends/sqlite/driver.js";
import { binding, openDatabase } from "../../src/model/sqlite.js";
import type { Page } from "../support/audit.js";
import { feedsOf, writeOne } from "../support/calls.js";
import { type Deployment, servers } from "../support/deployments.js";
import { freshSchema } from "../support/servers/postgres.js";
import { startWorld, type World } from "../support/world.js";

async function copyDatabase(from: string, to: string): Promise<void> {
  const source = openDatabase(from);
  await binding().backup(source, to);
  source.close();
}

/** Takes a backup, and gives the function that puts it back under the running engines. */
async function backUp({ site }: World): Promise<() => Promise<unknown>> {
  if (site.dataDir) {
    const live = join(site.dataDir, DATABASE_FILE);
    await copyDatabase(live, `${live}.backup`);
    return () => copyDatabase(`${live}.backup`, live);
  }
  const postgres = await servers.postgres();
  const [live, backup] = [site.databaseSchema, freshSchema()];
  const tables = await postgres.query("select tablename from pg_tables where schemaname = $1", [live]);
  const copies = tables.map(
    ({ tablename: table }) => `create table ${backup}.${table} (like ${live}.${table} including all);
      insert into ${backup}.${table} overriding system value select * from ${live}.${table};`,
  );
  await postgres.query(`create schema ${backup}; ${copies.join("")}`);
  return () =>
    postgres.query(
      `alter schema ${live} rename to ${freshSchema()}; alter schema ${backup} rename to ${live}`,
    );
}

export function restoreScenarios(deployment: Deployment): void {
  it("forgets what a restore undid, though the new history reuses its positions and ids", async () => {
    const { world, node } = await startWorld(deployment);
    await node.follow("ada", "bob");
    await node.post("bob", "kept");
    await node.settled();
    const restore = await backUp(world);
    await node.follow("ada", "cy");
    const lost = await node.post("cy", "lost");
    await node.warm("ada");

    const look = node.tap.hold("log.after", "before", { times: Infinity });
    await look.reached;
    await node.tap.quiet();
    await restore();
    // The oracle cannot rewind, so from here on the engines are called directly.
    const { engine } = await world.start();
    const { post } = await writeOne(engine, { op: "post", author: "bob", text: "new" });
    expect(post.id).toBe(lost.id);
    for (let at = 0; at < 6; at++) await writeOne(engine, { op: "post", author: "cy", text: "not followed" });
    look.release();

    for (const reader of [node.engine, engine]) {
      const { items }: Page = await feedsOf(reader).timeline("ada");
      expect(items.map(({ text }) => text)).toEqual(["new", "kept"]);
    }
  });
}
