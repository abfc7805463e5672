import { afterAll, beforeAll, expect, it } from "vitest";
import type { Driver, Session } from "../../src/backends/sql/driver.js";
import { sqlNotifications } from "../../src/backends/sql/notifications/store.js";
import { sqlStore } from "../../src/backends/sql/sql-store.js";
import { sieveFor } from "../../src/engine/features/notifications/guards.js";
import { TOP } from "../../src/model/post-id.js";
import { LINK } from "../../src/model/relations.js";
import { ALL, account, changed, commit, link, post, range, removed } from "../contracts/store-fixtures.js";
import { openStore } from "../support/postgres-driver.js";
import { describeWith } from "../support/servers/available.js";
import { freshSchema, type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";

const ROWS = 30_000;
const MOST_READ = 300;
const PAGE = { ...ALL, limit: 20 };

// Account 1 and post 1 have the older half of everything, which is where a planner that trusts averages goes wrong.
const HALF = `at <= ${ROWS / 2}`;
const OWNER = `case when ${HALF} then 1 else at end`;
const SEED = [
  `accounts select at, 'user' || at, 0, 0, 0, null, 0, 0, 0, null, 0`,
  `links select at, case when ${HALF} then 1 else at - 1 end, 0, at`,
  `links select 1, at + 1, ${LINK.request}, at`,
  `posts (id, author, arrival, changed, alias, body, thread_order, reply_to, repost_of)
   select at, case when ${HALF} then 1 else at end, at, at, 'p' || at, '{}', at,
     case when at % 2 = 0 then case when ${HALF} then 1 else at - 1 end end,
     case when at % 2 = 1 then case when ${HALF} then 1 else at - 2 end end`,
  `entries select case when ${HALF} then 1 else at end, at, at`,
  `reactions select at + 1, case when ${HALF} then 1 else at end, case when at % 1000 = 0 then 'rare' else 'like' end, 1, at`,
  `reactions select 1, at + 1, 'like', 1, at`,
  `mentions select case when ${HALF} then 1 else at end, at`,
  `reposts select case when ${HALF} then 1 else at end, -at, at, '[1]'`,
  `strandings select at`,
  `tallies select at, '{}'`,
  `pulled select at, at, at, at, 1`,
  `jobs select at, 'light', at, at, '{}'`,
  `erasures select at, 'gone' || at, at, case when ${HALF} then 1 else 0 end`,
  `notification_marks select at, 0, 0, 1`,
  `notification_groups select ${OWNER}, at, 'post ' || at, 'mention', at, null, at, 1, 0, 0`,
  `notification_members select ${OWNER}, at, 0, at, at, 'post ' || at, at, at`,
  `notification_undone select at, ${OWNER}, 'follow', at, at, at, 0, 0, at`,
  `erased_names select 'hash' || at, at`,
];

function callsAbout(key: number, driver: Driver): Record<string, () => Promise<unknown>> {
  const store = sqlStore(driver);
  const { accounts, posts, reactions, erasures, backlog } = store;
  const notifications = sqlNotifications(driver);
  const id = BigInt(key);
  const some = range(20).map((at) => key + at);
  const liked = some.map((at) => ({ account: 1, post: BigInt(at), kind: "like", author: 1, since: 1 }));
  const asked = some.map((at) => link(1, at, 1, LINK.request));
  return {
    followers: () => accounts.links(key, { kind: LINK.follow, direction: "in" }, PAGE),
    requests: () => accounts.links(key, { kind: LINK.request, direction: "out" }, PAGE),
    linksTo: () => accounts.linksTo(key, [1, ...some]),
    withBlocks: () => accounts.withBlocks([key, ...some]),
    reactors: () =>
      reactions.reactors([
        [id, key, "like", 8],
        [id, key, "rare", 8],
      ]),
    stranding: () => posts.stranding(20),
    earlyFollows: () => store.write((transaction) => transaction.earlyFollows([key, ...some])),
    repostsOf: () => store.write((transaction) => transaction.repostsOf([id, ...some.map(BigInt)], 20)),
    repostsByShare: () =>
      store.write((writing) =>
        writing.repostsByShare(
          some.map((at) => [id, BigInt(-at)]),
          20,
        ),
      ),
    repostsByKey: () => store.write((writing) => writing.reposts(some.map((at) => [id, BigInt(-at), id]))),
    followersOf: () => accounts.followersOf(some),
    sources: () => accounts.sources(key),
    aliases: () => posts.aliases(some.map(BigInt)),
    reposts: () => posts.reposts([id], 0, 20),
    laterReposts: () => posts.reposts([id], ROWS / 4, 20),
    reposted: () => posts.reposted([id, ...some.map(BigInt)]),
    repostsOfSeveral: () => posts.reposts([id, ...some.map(BigInt)], 0, 20),
    newestReplies: () => posts.newestReplies(id, TOP, 20),
    olderReplies: () => posts.newestReplies(id, 1_000n, 20),
    replyArrivals: () => posts.replyArrivals(id, 0, ROWS, 20),
    tallies: () => reactions.tallies(some.map(BigInt)),
    toPost: () => reactions.toPost(id, undefined, PAGE),
    toPostOfKind: () => reactions.toPost(id, "rare", PAGE),
    byAccount: () => reactions.byAccount(key, 20),
    byAccountTo: () => reactions.byAccountTo(some.map((at) => [key, BigInt(at)])),
    remains: () => erasures.remains([key], 20),
    remainsOfSeveral: () => erasures.remains(some, 20),
    unpurged: () => erasures.list({ purged: false, limit: 20 }),
    erasuresOf: () => erasures.byAccount(some),
    forget: () => erasures.forget(key, 20),
    dropMentions: () => erasures.dropMentions(some.map((at) => [key, BigInt(at)])),
    groups: () => notifications.groups(key, sieveFor(0), { ...PAGE, by: "id", limit: 10 }),
    badge: () => notifications.groups(key, sieveFor(1), { ...PAGE, by: "latest", forBadge: true }),
    unread: () => notifications.unread(key, some),
    mark: () => notifications.mark([{ recipient: key, read: some }]),
    withhold: () => notifications.withhold({ recipient: key, position: key }),
    erasedNames: () => store.write((transaction) => transaction.erasedNames(["ann"], [])),
    timesOf: () => erasures.timesOf(["ann"]),
    lockedLinks: () => store.write((transaction) => transaction.links(some.map((at) => [key, at]))),
    lockedReactions: () =>
      store.write((writing) => writing.reactions(some.map((at) => [key, BigInt(at), "like"]))),
    updates: () =>
      commit(store, {
        accounts: [changed(account(key), { private: true })],
        links: asked.map((row) => changed(row, { since: 2 })),
        reactions: liked.map((row) => changed(row, { since: 2 })),
        tallies: [changed({ post: id, replies: 0, reposts: 0, reactions: [] }, { replies: 1 })],
        posts: [changed(post(0, key, { id }), { json: null })],
      }),
    removals: () => commit(store, { links: removed(asked), reactions: removed(liked) }),
    due: () => backlog.due("light", { index: 1, of: 2 }, ROWS, 100),
    async demotion() {
      const { epoch } = await backlog.snapshot(0);
      await backlog.settle(epoch?.id ?? expect.unreachable(), {
        positions: [],
        pulled: [[key + 1, "9", 9, "9"]],
        demoted: [[[key, String(key), key, String(key)], null]],
      });
    },
  };
}

describeWith([postgresServer], "the store's statements on Postgres", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres({ settings: { autovacuum: "off" } });
  });
  afterAll(() => postgres.stop());

  it("read about as many rows as they give, for the busiest and for quiet ones, with statistics or none", async (test) => {
    const schema = freshSchema();
    const { driver, store } = await openStore(test, postgres.url, { schema });
    await store.backlog.renew(undefined, "cache");
    for (const rows of SEED)
      await postgres.query(`insert into ${schema}.${rows} from generate_series(1, ${ROWS}) at`);

    const counter = `select sum(pg_stat_get_xact_tuples_returned(oid))::integer from pg_class
      where relnamespace = '${schema}'::regnamespace`;
    /** The driver inside one transaction, whose counters then tell what it read. */
    const within = (session: Session): Driver => {
      const query: Session["query"] = (sql, parameters) => session.query(sql, parameters);
      const joined = {
        dialect: driver.dialect,
        query,
        transaction: (work) => work(session),
        snapshot: async () => ({ query, close() {} }),
      };
      return joined as unknown as Driver;
    };
    const wasteful: string[] = [];
    // After a vacuum, an index that holds every column looks cheap however little it narrows the search.
    for (const statistics of ["select", "analyze", "vacuum analyze"]) {
      await postgres.query(statistics);
      for (const key of [1, ROWS - 101]) {
        for (const name of Object.keys(callsAbout(key, driver))) {
          await driver.transaction(async (session) => {
            const [[before] = []] = await session.query(counter);
            await session.query("savepoint unchanged");
            await callsAbout(key, within(session))[name]?.();
            await session.query("rollback to unchanged");
            const [[after] = []] = await session.query(counter);
            const read = Number(after) - Number(before);
            if (read > MOST_READ) wasteful.push(`${name} of ${key} after "${statistics}": ${read}`);
          });
        }
      }
    }
    expect(wasteful).toEqual([]);
  });
});
