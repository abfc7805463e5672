import { randomBytes } from "node:crypto";
import type { Migration } from "./migration.js";

export const initial: Migration = ({ name, table }) => {
  const sqlite = name === "sqlite";
  // In SQLite this spelling makes the key the row's own id, which saves an index.
  const key = sqlite ? "integer primary key" : "bigint primary key";
  const clustered = sqlite ? "without rowid" : "";
  // Names compare as bytes, whatever the database's locale.
  const exact = sqlite ? "text" : 'text collate "C"';
  // SQLite's indexes carry the primary key anyway.
  const covering = (column: string): string => (sqlite ? "" : `include (${column})`);
  // True of every link, but only a query for a list says so. Or Postgres, trusting averages, may look for one pair by
  // walking all of a celebrity's followers.
  const forLists = sqlite ? "" : "where since <> -1";
  const random = (): string => randomBytes(8).toString("hex");
  const [groups, members, webhooks] = ["notification_groups", "notification_members", "webhooks"].map(table);
  return [
    // `trimmed` is the position of the last commit with changes that has gone from the log, and `last_post`
    // the highest id in `posts`.
    `create table ${table("head")} (
      position bigint not null,
      trimmed bigint not null default 0,
      last_account bigint not null,
      last_post bigint not null default -1,
      time_ms bigint not null,
      threshold bigint,
      database_id text not null,
      epoch text,
      epoch_cache text,
      epoch_store text
    )`,
    // It has no key, and a database that publishes all its tables would refuse to update it.
    ...(sqlite ? [] : [`alter table ${table("head")} replica identity full`]),
    `insert into ${table("head")} (position, last_account, time_ms, database_id) values (0, 0, 0, '${random()}')`,

    // One row a commit, under the last position that it used.
    `create table ${table("log")} (
      position ${key},
      stamp text not null,
      time_ms bigint not null,
      changes text not null
    )`,
    `insert into ${table("log")} values (0, '${random()}', 0, '[]')`,

    `create table ${table("accounts")} (
      id ${key},
      name ${exact} not null unique,
      followers integer not null,
      following integer not null,
      posts integer not null,
      data text,
      private integer not null,
      private_set integer not null,
      erased integer not null,
      pin text,
      changed bigint not null
    )`,

    // An erasure in progress. The name stays until subscribers have been told it.
    `create table ${table("erasures")} (
      account ${key},
      name text not null,
      position bigint not null,
      purged integer not null
    )`,
    // When each name was last erased, which keeps a repeated import or an old token from bringing it back.
    `create table ${table("erased_names")} (
      hash ${exact} primary key,
      time_ms bigint not null
    ) ${clustered}`,

    // Follows, mutes, blocks and requests. A row whose `since` is 0 remembers one that was undone.
    `create table ${table("links")} (
      actor integer not null,
      target integer not null,
      kind smallint not null,
      since bigint not null,
      primary key (actor, target, kind)
    ) ${clustered}`,
    `create index links_in on ${table("links")} (target, kind, since) ${covering("actor")} ${forLists}`,
    `create index links_out on ${table("links")} (actor, kind, since) ${covering("target")} ${forLists}`,

    `create table ${table("posts")} (
      id ${key},
      author integer not null,
      feeds text,
      type text,
      arrival bigint not null,
      alias ${exact},
      digest text,
      body text,
      visibility text,
      changed bigint not null,
      thread text,
      thread_order bigint,
      reply_to bigint,
      repost_of bigint
    )`,
    `create unique index posts_alias on ${table("posts")} (author, alias) where alias is not null`,
    `create index posts_replies on ${table("posts")} (reply_to, id) where reply_to is not null`,
    `create index posts_new_replies on ${table("posts")} (reply_to, arrival) where reply_to is not null`,
    `create index posts_reposts on ${table("posts")} (repost_of) where repost_of is not null`,
    `create index posts_threaded on ${table("posts")} (thread_order) where thread_order is not null`,
    // No entry leads erasure to a deleted post.
    `create index posts_typed_tombstones on ${table("posts")} (author, id) where body is null and type is not null`,

    `create table ${table("reactions")} (
      account integer not null,
      post_id bigint not null,
      kind ${exact} not null,
      author integer not null,
      since bigint not null,
      primary key (account, post_id, kind)
    ) ${clustered}`,
    `create index reactions_of_post on ${table("reactions")} (post_id, since)`,
    `create index reactions_of_kind on ${table("reactions")} (post_id, kind, since)`,

    // Who is named in a post's `notify`, so that erasure can find the name.
    `create table ${table("mentions")} (
      account integer not null,
      post_id bigint not null,
      primary key (account, post_id)
    ) ${clustered}`,

    `create table ${table("tallies")} (post_id ${key}, counts text not null)`,

    // One row for each live post and each account that carries it.
    `create table ${table("entries")} (
      source integer not null,
      post_id bigint not null,
      arrival bigint not null,
      primary key (source, post_id)
    ) ${clustered}`,
    `create index entries_arrival on ${table("entries")} (source, arrival) ${covering("post_id")} where arrival > 0`,

    `create table ${table("jobs")} (
      position ${key},
      lane text not null,
      owner integer not null,
      time_ms bigint not null,
      body text not null
    )`,
    `create index jobs_lane on ${table("jobs")} (lane, position)`,

    `create table ${table("pulled")} (
      source ${key},
      head bigint not null,
      low bigint not null,
      position bigint not null,
      open integer not null
    )`,

    `create table ${table("dead_letters")} (
      id ${sqlite ? "integer primary key autoincrement" : "bigint generated always as identity primary key"},
      position bigint unique,
      body text not null,
      error text not null,
      time_ms bigint not null
    )`,

    `create table ${table("leases")} (
      name ${exact} primary key,
      holder text not null,
      expires_ms bigint not null,
      position bigint not null
    )`,

    // What each running process last said of itself.
    `create table ${table("processes")} (
    id text primary key,
    report text not null,
    expires_ms bigint not null
  )`,

    // Whoever changes a recipient's groups locks this row first.
    `create table ${table("notification_marks")} (
      recipient integer primary key,
      seen_id bigint not null,
      seen_latest bigint not null
    )`,

    // `counted` is how many of its members have no guard.
    `create table ${groups} (
      recipient integer not null,
      id bigint not null,
      topic ${exact} not null,
      type text not null,
      post_id bigint,
      kind text,
      latest bigint not null,
      counted integer not null,
      is_read smallint not null,
      primary key (recipient, id)
    ) ${clustered}`,
    `create index notification_groups_topic on ${groups} (topic, recipient, id)`,
    `create index notification_groups_latest on ${groups} (recipient, latest)`,
    `create index notification_groups_unread on ${groups} (recipient, id) where is_read = 0`,

    `create table ${members} (
      recipient integer not null,
      group_id bigint not null,
      guard smallint not null,
      position bigint not null,
      actor integer not null,
      topic ${exact} not null,
      via bigint,
      time_ms bigint not null,
      primary key (recipient, group_id, guard, position)
    ) ${clustered}`,
    `create unique index notification_members_cause on ${members} (actor, recipient, topic)`,
    `create index notification_members_via on ${members} (via) where via is not null`,
    `create index notification_members_age on ${members} (time_ms)`,

    `create table ${webhooks} (
      position bigint not null,
      recipient integer not null,
      group_id bigint not null,
      time_ms bigint not null,
      due_ms bigint not null,
      attempts integer not null,
      primary key (position, recipient)
    ) ${clustered}`,
    `create index webhooks_due on ${webhooks} (due_ms)`,
  ];
};
