// One well-indexed query a page, on Fanline's own tables. Only the page's posts are read; the rest is index-only.
export const PAGE_ITEMS = 20;

function sources(name: string): string {
  return `select target from accounts join links on actor = id where name = ${name} and kind = 0 and since > 0
    union all select id from accounts where name = ${name}`;
}

/** SQLite leaves each account's range at the first entry that cannot make the page. */
export function sqliteJoin(skipped = 0): string {
  return `select body from posts where id in (
      select post_id from entries where source in (${sources(":name")})
      order by post_id desc limit ${PAGE_ITEMS} offset ${skipped}
    ) order by id desc`;
}

export const SQLITE_PRAGMAS = ["mmap_size = 2147418112", "cache_size = -262144"];

/** Postgres would read every post of every account, so a lateral join takes no more than a page from each. */
export function postgresJoin(skipped = 0): string {
  return `select body from posts where id = any(array(
      select post_id from (${sources("$1")}) followed, lateral (
        select post_id from entries where source = target order by post_id desc limit ${PAGE_ITEMS + skipped}
      ) newest order by post_id desc limit ${PAGE_ITEMS} offset ${skipped}
    )) order by id desc`;
}
