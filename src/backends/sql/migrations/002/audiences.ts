import type { Migration } from "../migration.js";

/** What keeps a post or an account from those it was not meant for. */
export const audiences: Migration = ({ table }) => {
  const [accounts, links] = ["accounts", "links"].map(table);
  return [
    `alter table ${table("head")} add column default_private integer not null default 0`,
    `alter table ${table("posts")} add column closed_to text`,
    // Nothing says whether a name that was erased earlier was private, so it is taken to have been.
    `alter table ${table("erased_names")} add column private integer not null default 1`,

    // 0 is unclaimed, 1 claimed and 2 active.
    `alter table ${accounts} add column standing integer not null default 2`,
    `update ${accounts} set standing = case when private_set = 1 or data is not null or following > 0 then 1 else 0 end
     where posts = 0`,
    // Nothing says which follows of an unclaimed name were asked for by a token, so each is marked as early.
    `insert into ${links} (actor, target, kind, since)
     select actor, target, 5, since from ${accounts} as account cross join ${links} as link
     where standing = 0 and private = 0 and target = account.id and kind = 0 and since > 0`,
  ];
};
