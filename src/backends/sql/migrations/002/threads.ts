import type { Dialect } from "../../driver.js";
import type { Migration } from "../migration.js";

function jsonOf({ name }: Dialect, column: string): string {
  return name === "sqlite" ? column : `cast(${column} as json)`;
}

/** A field of the parent in a post's `thread`. */
function parentField(dialect: Dialect, post: string, field: "as" | "id" | "author"): string {
  const text = `(${jsonOf(dialect, `${post}.thread`)} -> 'parent' ->> '${field}')`;
  return field === "as" ? text : `cast(${text} as bigint)`;
}

/** Gives each reply to its author's own reply the account that the first of them answered. */
export const addressees: Migration = (dialect) => {
  const [posts, scratch] = [dialect.table("posts"), dialect.table("self_replies")];
  const parent = (post: string, field: "as" | "id" | "author"): string => parentField(dialect, post, field);
  return [
    `create table ${scratch} as select id, ${parent("post", "id")} as parent from ${posts} as post
     where thread_order is not null and ${parent("post", "as")} = 'reply' and ${parent("post", "author")} = author`,
    `create index self_replies_parent on ${scratch} (parent)`,
    ...(dialect.name === "sqlite" ? [] : [`analyze ${scratch}`]),
    `with recursive chain (id, addressee) as (
       select reply.id, ${parent("post", "author")} from ${scratch} as reply join ${posts} as post on post.id = reply.parent
       where ${parent("post", "as")} = 'reply' and ${parent("post", "author")} <> post.author
       union all
       select reply.id, chain.addressee from chain join ${scratch} as reply on reply.parent = chain.id
     )
     update ${posts} as post set thread = substr(thread, 1, length(thread) - 1) || ',"addressee":' || chain.addressee || '}'
     from chain where post.id = chain.id`,
    `drop table ${scratch}`,
  ];
};

/** Lists the reposts that are counted, and has one account's repeats of a post count once. */
export const countedReposts: Migration = (dialect) => {
  const sqlite = dialect.name === "sqlite";
  const [posts, reposts, strandings, tallies] = ["posts", "reposts", "strandings", "tallies"].map(
    dialect.table,
  );
  return [
    // `share` is a quote's own id, or the negated key of a bare repost's author.
    `create table ${reposts} (
      original bigint not null,
      share bigint not null,
      post_id bigint not null,
      carriers text not null,
      primary key (original, share, post_id)
    ) ${sqlite ? "without rowid" : ""}`,
    `insert into ${reposts}
     select repost_of, case when ${parentField(dialect, "post", "as")} = 'quote' then id else -author end, id,
       '[' || author || coalesce(',' || substr(feeds, 2), ']')
     from ${posts} as post where repost_of is not null`,
    `update ${tallies} as tally
     set counts = replace(counts, '"reposts":' || repeated.stored || ',', '"reposts":' || repeated.shares || ',')
     from (
       select original, count(*) as stored, count(distinct share) as shares from ${reposts}
       group by original having count(*) > count(distinct share)
     ) as repeated where tally.post_id = repeated.original`,

    // Posts that are gone, and whose reposts a worker has yet to uncount.
    `create table ${strandings} (post_id ${sqlite ? "integer" : "bigint"} primary key)`,
    `insert into ${strandings} select id from ${posts} where id in (select original from ${reposts}) and body is null`,
  ];
};

/** Lets live streams page through a post's reposts in the index alone. SQLite's indexes carry the id anyway. */
export const repostsInOrder: Migration = ({ name, table }) => [
  `drop index ${table("posts_reposts")}`,
  `create index posts_reposts on ${table("posts")}
   (repost_of, thread_order, author, feeds${name === "sqlite" ? "" : ", id"}) where repost_of is not null`,
];
