import { JSON_TYPE, listen, timelineServer } from "./baseline.js";
import { PAGE_ITEMS } from "./join-query.js";
import { INBOX_SIZE, keys, QUEUE, redis, scoreOf, statement, THRESHOLD } from "./textbook.js";

const POST_TTL_SECONDS = 72 * 3600;

const sourcesOf = statement<[key: string, name: string, followers: number]>(
  "sources",
  `select source.id, source.name, source.followers from accounts reader
   join links on actor = reader.id and kind = 0 and since > 0 join accounts source on source.id = target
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
const keyOf = statement<[key: string]>("key", "select id from accounts where name = $1");
const insertPost = statement("insert", "insert into textbook_posts values ($1, $2, $3)");

await statement(
  "table",
  "create table if not exists textbook_posts (id bigint primary key, author text not null, body text not null)",
)();
await statement("index", "create index if not exists by_author on textbook_posts (author, id)")();

async function fill(key: string, sources: string[]): Promise<void> {
  const rows = await newestOf(sources);
  if (rows.length === 0) return;
  await redis.zadd(key, ...rows.flatMap(([id]) => [scoreOf(id), id]));
  await redis.zremrangebyrank(key, 0, -INBOX_SIZE - 1);
}

const outboxes = new Map<string, Promise<void>>();

/** Filled on first use. The worker keeps it current. */
function outboxReady(name: string): Promise<void> {
  if (!outboxes.has(name))
    outboxes.set(
      name,
      keyOf(name).then((rows) => fill(keys.outbox(name), rows.flat())),
    );
  return outboxes.get(name) as Promise<void>;
}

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
    await outboxReady(name);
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

function enqueue(id: string, author: string, json: string): Promise<unknown> {
  return Promise.all([
    redis.setex(keys.post(id), POST_TTL_SECONDS, json),
    redis.xadd(QUEUE, "*", "id", id, "author", author),
  ]);
}

const app = timelineServer(timeline);
let posted = 0;
// Servers that share a database each have their own part of a millisecond's ids.
const firstId = Number(process.env.BENCH_SERVER ?? 0) * 2 ** 17;

app.get<{ Params: { id: string } }>("/v1/accounts/:id/posts", async ({ params }, reply) => {
  await outboxReady(params.id);
  const ids = await redis.zrevrange(keys.outbox(params.id), 0, PAGE_ITEMS - 1);
  reply.type(JSON_TYPE);
  return `{"items":[${(await hydrate(ids)).join()}]}`;
});

// One prepared insert, with an id made here, and then one round trip to Redis.
app.post<{ Body: { author: string; text: string } }>(
  "/v1/posts",
  async ({ body: { author, text } }, reply) => {
    const now = new Date();
    const id = String((BigInt(now.getTime()) << 21n) + BigInt(firstId + (posted++ % 2 ** 17)));
    const json = JSON.stringify({ id, author, createdAt: now.toISOString(), text });
    await insertPost(id, author, json);
    await enqueue(id, author, json);
    reply.code(201).type(JSON_TYPE);
    return json;
  },
);

// Takes a post that is already in the database, so that it has the same id on both sides.
app.post<{ Body: { id: string; author: string } }>("/stored-posts", async ({ body }) => {
  await enqueue(body.id, body.author, JSON.stringify(body));
  return {};
});

await listen(app);
