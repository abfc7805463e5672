// What format 2 works out from the rows of format 1, for cases that its fixtures do not hold.
import { expect, it } from "vitest";
import { openPostgresDriver } from "../../src/backends/postgres/driver.js";
import type { Row } from "../../src/backends/sql/driver.js";
import { MIGRATIONS } from "../../src/backends/sql/migrations/index.js";
import { openSqliteDriver } from "../../src/backends/sqlite/driver.js";
import { hashName } from "../../src/model/erased-name.js";
import { SILENT } from "../../src/ports/logger.js";
import { DATABASES, ids, openLibrary } from "../defaults/support.js";
import { describeOn } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";

const NAMES = ["", "sol", "bram", "ada", "eve", "club"];
const [SOL, BRAM, ADA, EVE, CLUB] = [1, 2, 3, 4, 5];

type Kind = "reply" | "repost" | "quote";
type Stored = [id: number, author: number, parent?: [as: Kind, id: number, author: number], deleted?: true];

const POSTS: Stored[] = [
  [1, SOL],
  [2, BRAM, ["repost", 1, SOL]],
  [3, BRAM, ["repost", 1, SOL]],
  [4, BRAM, ["quote", 1, SOL]],
  [5, SOL, undefined, true],
  [6, BRAM, ["repost", 5, SOL]],
  [7, BRAM, ["reply", 1, SOL]],
  [8, BRAM, ["reply", 7, BRAM], true],
  [9, BRAM, ["reply", 8, BRAM]],
  [10, BRAM, ["reply", 4, BRAM]],
];
const live = POSTS.filter(([, , , deleted]) => !deleted);

function postRow([id, author, parent, deleted]: Stored): Row {
  const [as, parentId, parentAuthor] = parent ?? [];
  const pointer = parent && { [as === "reply" ? "replyTo" : "repostOf"]: String(parentId) };
  const body = { id: String(id), author: NAMES[author], createdAt: new Date(0).toISOString(), ...pointer };
  const thread = {
    parent: { as, id: String(parentId), author: parentAuthor },
    audiences: [{ author: parentAuthor, visibility: "public", feeds: [] }],
    originals: as === "reply" ? [] : [String(parentId)],
    order: id,
  };
  const pointsAt = (reply: boolean) => (parent && !deleted && reply === (as === "reply") ? parentId : null);
  const threaded = parent ? [JSON.stringify(thread), id] : [null, null];
  return [
    id,
    author,
    0,
    0,
    deleted ? null : JSON.stringify(body),
    ...threaded,
    pointsAt(true),
    pointsAt(false),
  ];
}

const TABLES: Record<string, [columns: string, rows: Row[]]> = {
  accounts: [
    "id name followers following posts private private_set erased changed",
    [SOL, BRAM, ADA, EVE, CLUB].map((key) => [
      ...[key, NAMES[key], Number(key === BRAM || key === CLUB), Number(key === ADA || key === EVE)],
      ...[live.filter(([, author]) => author === key).length, 0, 0, 0, 0],
    ]),
  ],
  links: [
    "actor target kind since",
    [
      [ADA, BRAM, 0, 1],
      [EVE, CLUB, 0, 2],
    ],
  ],
  posts: ["id author arrival changed body thread thread_order reply_to repost_of", POSTS.map(postRow)],
  entries: ["source post_id arrival", live.map(([id, author]) => [author, id, 0])],
  reactions: ["account post_id kind author since", [[ADA, 2, "like", BRAM, 3]]],
  tallies: [
    "post_id counts",
    [
      [1, '{"replies":1,"reposts":3,"reactions":[]}'],
      [2, `{"replies":0,"reposts":0,"reactions":[["like",1,${ADA}]]}`],
    ],
  ],
  erased_names: ["hash time_ms", [[hashName("old club"), 1]]],
  log: ["position stamp time_ms changes", [[20, "stamp", 1, "[]"]]],
};

describeOn(DATABASES, (deployment) => {
  it("applies today's rules to what format 1 stored", async () => {
    const site = await deployment.fresh();
    const driver = await (site.dataDir
      ? openSqliteDriver(site.dataDir)
      : openPostgresDriver({ url: site.databaseUrl, schema: site.databaseSchema, logger: SILENT }));
    await driver.migrate(MIGRATIONS.slice(0, 1));
    await driver.transaction(async (session) => {
      for (const [table, [columns, rows]] of Object.entries(TABLES))
        await session.insert(table, columns.split(" "), rows);
      await session.query(
        `update ${driver.dialect.table("head")} set position = 20, last_account = 5, last_post = 10`,
      );
    });
    const oldLook = () => driver.query(`select position, changes from ${driver.dialect.table("log")}`);
    expect(await oldLook()).toHaveLength(2);
    const feeds = await openLibrary({ ...deployment, fresh: async () => site });
    // A process of format 1 begins every read with that, and would otherwise go on under its old rules.
    await expect(oldLook()).rejects.toThrow(/changes/);
    await driver.close();
    const counts = (id: string) => feeds.getPost(id, { include: ["reactions"] });

    // The run of replies to Sol is left out, across its deleted post. The reply to Bram's own quote stays.
    expect(ids(await feeds.timeline("ada"))).toEqual(["10", "4", "3", "2"]);
    expect((await counts("1")).repostCount).toBe(2);
    await waitUntil("the stranded repost", async () => (await feeds.getAccount("bram")).postCount === 6);
    expect((await feeds.post({ author: "bram", repostOf: "1" })).id).toBe("2");

    expect((await counts("2")).reactions).toEqual({ like: 1 });
    await feeds.unreact("2", "like", "ada");
    expect((await counts("2")).reactions).toEqual({});
    await feeds.deletePost("2");
    expect((await counts("1")).repostCount).toBe(2);
    await feeds.deletePost("3");
    expect((await counts("1")).repostCount).toBe(1);

    for (const account of ["club", "bram"]) await feeds.updateAccount(account, { private: true });
    expect([ids(await feeds.requests("club")), ids(await feeds.requests("bram"))]).toEqual([["eve"], []]);
    await expect(feeds.post({ author: "sol", feeds: ["old club"] })).rejects.toMatchObject({ code: "gone" });
  });
});
