// One prepared query a page, on Fanline's own SQLite file. Only the page's posts are read; the rest is index-only,
// and SQLite leaves each account's range at the first entry that cannot make the page.
import Database from "better-sqlite3";
import { listen, PAGE_ITEMS, setting, timelineServer } from "./baseline.js";

const database = new Database(setting("DATABASE"), { readonly: true });
database.pragma("mmap_size = 2147418112");
database.pragma("cache_size = -262144");

const page = database
  .prepare<{ name: string }, string>(`
    select body from posts where id in (
      select post_id from entries where source in (
        select target from accounts join links on actor = id where name = :name and kind = 0 and since > 0
        union all select id from accounts where name = :name
      ) order by post_id desc limit ${PAGE_ITEMS}
    ) order by id desc`)
  .pluck();

await listen(timelineServer((name) => page.all({ name })));
