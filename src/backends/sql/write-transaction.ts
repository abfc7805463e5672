import type { AccountKey } from "../../model/change.js";
import { firstIdAt, type PostId, TOP, timeOf } from "../../model/post-id.js";
import { LINK } from "../../model/relations.js";
import type { WriteTransaction } from "../../ports/write-transaction.js";
import { type Dialect, encodeRows, rowsOf, type Session } from "./driver.js";
import { erasedNames } from "./erasures.js";
import { lockHead } from "./log.js";
import { joinNotifications, notified } from "./notifications/transaction.js";
import { saveDelta } from "./save-delta.js";
import { Selector } from "./select.js";
import { ACCOUNTS, LINKS, POSTS, REACTIONS, REPOSTS, TALLIES } from "./tables.js";

type Pair = [actor: AccountKey, target: AccountKey];

/** From this many look-ups, it pays to ask first which of them could find anything. In an import, few can. */
const MANY = 200;
/** And only if one question stands for at least this many. */
const PAIRS_PER_ACTOR = 4;

/** Leaves out the pairs whose actor has no links at all. */
async function mayBeLinked(
  session: Session,
  dialect: Dialect,
  pairs: readonly Pair[],
): Promise<readonly Pair[]> {
  if (pairs.length < MANY) return pairs;
  const actors = new Set(pairs.map(([actor]) => actor));
  if (pairs.length < actors.size * PAIRS_PER_ACTOR) return pairs;
  const rows = await session.query(
    `select actor from ${rowsOf(dialect, "$1", { actor: "bigint" })} as wanted
     where (select min(target) from ${dialect.table("links")} as stored where stored.actor = wanted.actor) is not null`,
    [encodeRows(Array.from(actors, (actor) => [actor]))],
  );
  const linked = new Set(rows.map(([actor]) => Number(actor)));
  return pairs.filter(([actor]) => linked.has(actor));
}

/** Leaves out the times before the first post that lies among them, and after the last. */
async function mayBeTaken(
  session: Session,
  dialect: Dialect,
  timesMs: readonly number[],
): Promise<readonly number[]> {
  if (timesMs.length < MANY) return timesMs;
  const among = `from ${dialect.table("posts")} where id >= $1 and id < $2`;
  const [[first, last] = []] = await session.query<[PostId | null, PostId | null]>(
    `select (select min(id) ${among}), (select max(id) ${among})`,
    [
      firstIdAt(timesMs.reduce((a, b) => Math.min(a, b))),
      firstIdAt(timesMs.reduce((a, b) => Math.max(a, b)) + 1),
    ],
  );
  if (typeof first !== "bigint" || typeof last !== "bigint") return [];
  const [firstMs, lastMs] = [timeOf(first), timeOf(last)];
  return timesMs.filter((timeMs) => timeMs >= firstMs && timeMs <= lastMs);
}

async function lastIds(
  session: Session,
  dialect: Dialect,
  lastPost: PostId,
  timesMs: readonly number[],
): Promise<PostId[]> {
  // A post is seldom older than the newest one, and only then does it take a query.
  const newestMs = lastPost < 0 ? -1 : timeOf(lastPost);
  const newest = timesMs.includes(newestMs) ? [lastPost] : [];
  const wanted = await mayBeTaken(
    session,
    dialect,
    timesMs.filter((timeMs) => timeMs < newestMs),
  );
  if (wanted.length === 0) return newest;
  const rows = await session.query<[PostId | null]>(
    `select (select max(id) from ${dialect.table("posts")} where id >= wanted.low and id < wanted.high)
     from ${rowsOf(dialect, "$1", { low: "bigint", high: "bigint" })} as wanted`,
    [encodeRows(wanted.map((timeMs) => [firstIdAt(timeMs), firstIdAt(timeMs + 1)]))],
  );
  return rows.flatMap(([id]) => id ?? []).concat(newest);
}

export async function beginWrite(session: Session, dialect: Dialect): Promise<WriteTransaction> {
  const locked = await lockHead(session, dialect);
  const { position, lastAccount, timeMs, threshold, defaultPrivate } = locked;
  const select = new Selector(session, dialect);
  return {
    head: { position, lastAccount, timeMs, threshold, defaultPrivate },
    accountsByName: (names) => select.whereIn(ACCOUNTS, "name", names),
    accountsByKey: (keys) => select.whereIn(ACCOUNTS, "id", keys),
    erasedNames: (names, hashes) => erasedNames(session, dialect, names, hashes),
    postsById: (ids) => select.whereIn(POSTS, "id", ids),
    postsByAlias: (aliases) => select.matching(POSTS, { author: "bigint", alias: "text" }, aliases),
    links: async (pairs) =>
      select.matching(
        LINKS,
        { actor: "bigint", target: "bigint" },
        await mayBeLinked(session, dialect, pairs),
      ),
    earlyFollows: async (targets) =>
      targets.length === 0
        ? []
        : select.where(
            LINKS,
            `${dialect.inList("target", "$1", "bigint")} and kind = ${LINK.earlyFollow} and since > 0`,
            [dialect.list(targets)],
          ),
    reposts: (keys) => select.matching(REPOSTS, REPOSTS.key, keys),
    repostsByShare: (shares, limit) =>
      select.matching(REPOSTS, { original: "bigint", share: "bigint" }, shares, [
        `stored.post_id < coalesce((
           select post_id from ${dialect.table("reposts")} where original = wanted.original and share = wanted.share
           order by post_id limit 1 offset cast($2 as integer)
         ), ${TOP})`,
        limit,
      ]),
    // With no statistics yet, the order and the hidden limit keep Postgres on the key.
    repostsOf: (originals, limit) =>
      select.where(
        REPOSTS,
        `${dialect.inList("original", "$1", "bigint")} order by original limit (select cast($2 as integer))`,
        [dialect.list(originals), limit],
      ),
    reactions: (keys) => select.matching(REACTIONS, REACTIONS.key, keys),
    tallies: (posts) => select.whereIn(TALLIES, "post_id", posts),
    notified: (causes) => notified(session, dialect, causes),
    notifications: () => joinNotifications(session, dialect),
    lastIds: (timesMs) => lastIds(session, dialect, locked.lastPost, timesMs),
    save: (delta) => saveDelta(session, dialect, locked, delta),
  };
}
