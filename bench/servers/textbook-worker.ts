import pLimit from "p-limit";
import {
  INBOX_SIZE,
  keys,
  PROFILES,
  QUEUE,
  redis,
  scoreOf,
  statement,
  THRESHOLD,
  WORKERS,
} from "./textbook.js";

const EVENTS_PER_READ = 500;
/** Enough that Postgres, Redis and this process all have work at once. */
const CONCURRENT_EVENTS = 16;
const INBOXES_PER_PIPELINE = 1_000;

type Event = [eventId: string, fields: ["id", string, "author", string]];

// One row a post, as a row for each follower costs the driver far more.
const audienceOf = statement<[celebrity: boolean, followers: string | null]>(
  "audience",
  `select followers > $2, case when followers <= $2 then (
     select string_agg(reader.name, e'\\n') from links join accounts reader on reader.id = actor
     where target = author.id and kind = 0 and since > 0
   ) end from accounts author where name = $1`,
);

async function deliver([eventId, [, id, , author]]: Event): Promise<void> {
  const [celebrity, followers] = (await audienceOf(author, THRESHOLD))[0] ?? [];
  const sets = celebrity
    ? [keys.outbox(author)]
    : [author, ...(followers?.split("\n") ?? [])].map(keys.inbox);
  if (PROFILES && !celebrity) sets.push(keys.outbox(author));
  const score = scoreOf(id);
  for (let at = 0; at < sets.length; at += INBOXES_PER_PIPELINE) {
    const pipeline = redis.pipeline();
    for (const key of sets.slice(at, at + INBOXES_PER_PIPELINE))
      pipeline.zadd(key, score, id).zremrangebyrank(key, 0, -INBOX_SIZE - 1);
    for (const [error] of (await pipeline.exec()) ?? []) if (error) throw error;
  }
  await Promise.all([redis.xack(QUEUE, WORKERS, eventId), redis.xdel(QUEUE, eventId)]);
}

await redis.xgroup("CREATE", QUEUE, WORKERS, "0", "MKSTREAM");
const limit = pLimit(CONCURRENT_EVENTS);
const blocking = redis.duplicate({ protocol: 2 });
const read = ["GROUP", WORKERS, "worker", "COUNT", EVENTS_PER_READ, "BLOCK", 0, "STREAMS", QUEUE, ">"];

// Runs until the benchmark stops it.
for (;;) {
  const [[, events]] = (await blocking.call("XREADGROUP", read)) as [[string, Event[]]];
  await limit.map(events, deliver);
}
