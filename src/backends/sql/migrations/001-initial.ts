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
  const random = (): string => randomBytes(8).toString("hex");
  return [
    `create table ${table("head")} (
      position bigint not null,
      last_account bigint not null,
      time_ms bigint not null,
      database_id text not null,
      epoch text,
      epoch_cache text,
      epoch_store text
    )`,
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
      data text
    )`,

    `create table ${table("follows")} (
      follower integer not null,
      followee integer not null,
      since bigint not null,
      primary key (follower, followee)
    ) ${clustered}`,
    `create index follows_followers on ${table("follows")} (followee, since) ${covering("follower")}`,
    `create index follows_following on ${table("follows")} (follower, since) ${covering("followee")}`,

    `create table ${table("posts")} (
      id ${key},
      author integer not null,
      feeds text,
      type text,
      arrival bigint not null,
      alias ${exact},
      digest text,
      body text
    )`,
    `create unique index posts_alias on ${table("posts")} (author, alias) where alias is not null`,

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
      position bigint not null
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
  ];
};
