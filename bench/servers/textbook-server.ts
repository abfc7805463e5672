import { listen, PAGE_ITEMS, timelineServer } from "./baseline.js";
import { INBOX_SIZE, keys, QUEUE, redis, scoreOf, statement, THRESHOLD } from "./textbook.js";

const POST_TTL_SECONDS = 72 * 3600;

const sourcesOf = statement<[key: string, name: string, followers: number]>(
  "sources",
  `select source.id, source.name, source.followers from accounts reader
   join follows on follower = reader.id and since > 0 join accounts source on source.id = followee
   where reader.name = $1
   union all select id, name, followers from accounts where name = $1`,
);
const newestOf = statement<[id: string]>(
  "newest",
  `select post_id from unnest($1::integer[]) as sources (key), lateral (
     select post_id from entries where source = key order by post_id desc limit ${INBOX_SIZE}
   ) newest order by post_id desc limit ${INBOX_SIZE}`,
);
const bodiesOf = statement<[id: string, body: string]>(
  "bodies",
  "select id, body from posts where id = any($1::bigint[])",
);

async function fill(key: string, sources: string[]): Promise<void> {
  const rows = await newestOf(sources);
  if (rows.length === 0) return;
  await redis.zadd(key, ...rows.flatMap(([id]) => [scoreOf(id), id]));
  await redis.zremrangebyrank(key, 0, -INBOX_SIZE - 1);
}

const outboxes = new Map<string, Promise<void>>();

/** Builds a reader's inbox and list of celebrities, on the first read. */
async function rebuild(reader: string): Promise<void> {
  const pushed: string[] = [];
  const celebrities: string[] = [];
  for (const [key, name, followers] of await sourcesOf(reader)) {
    if (followers <= THRESHOLD) {
      pushed.push(key);
      continue;
    }
    celebrities.push(name);
    if (!outboxes.has(name)) outboxes.set(name, fill(keys.outbox(name), [key]));
    await outboxes.get(name);
  }
  await fill(keys.inbox(reader), pushed);
  await redis.set(keys.celebrities(reader), JSON.stringify(celebrities));
}

async function hydrate(ids: string[]): Promise<string[]> {
  const cached = ids.length > 0 ? await redis.mget(ids.map(keys.post)) : [];
  if (!cached.includes(null)) return cached as string[];
  const loaded = new Map(await bodiesOf(ids.filter((_, at) => cached[at] === null)));
  await Promise.all(Array.from(loaded, ([id, body]) => redis.setex(keys.post(id), POST_TTL_SECONDS, body)));
  return ids.map((id, at) => cached[at] ?? (loaded.get(id) as string));
}

function cachedState(reader: string): Promise<[string[], string | null]> {
  return Promise.all([
    redis.zrevrange(keys.inbox(reader), 0, PAGE_ITEMS - 1),
    redis.get(keys.celebrities(reader)),
  ]);
}

/** Three round trips when warm, each shared with the other requests in flight. */
async function timeline(reader: string): Promise<string[]> {
  let [inbox, celebrities] = await cachedState(reader);
  if (celebrities === null) [inbox, celebrities] = await rebuild(reader).then(() => cachedState(reader));
  // Celebrities are asked only for posts that are new enough to make the page.
  const oldest = inbox.length === PAGE_ITEMS ? scoreOf(inbox.at(-1) as string) : "-inf";
  const pulled = await Promise.all(
    (JSON.parse(celebrities as string) as string[]).map((name) =>
      redis.zrevrangebyscore(keys.outbox(name), "+inf", oldest, "LIMIT", 0, PAGE_ITEMS),
    ),
  );
  const ids = inbox.concat(...pulled).sort();
  return hydrate(ids.slice(-PAGE_ITEMS).reverse());
}

const app = timelineServer(timeline);

// Takes a post that is already in the database, so that it has the same id on both sides.
app.post<{ Body: { id: string; author: string } }>("/stored-posts", async ({ body }) => {
  await Promise.all([
    redis.setex(keys.post(body.id), POST_TTL_SECONDS, JSON.stringify(body)),
    redis.xadd(QUEUE, "*", "id", body.id, "author", body.author),
  ]);
  return {};
});

await listen(app);
