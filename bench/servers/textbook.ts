// The textbook hybrid: a capped sorted set for each reader, and one for each celebrity that is merged on read.
// It reads Fanline's Postgres tables, so both sides have the same data, and leaves out deletes, unfollows and paging.
import { Redis } from "ioredis";
import pg from "pg";
import { setting } from "./setting.js";

export const INBOX_SIZE = 800;
export const THRESHOLD = Number(setting("THRESHOLD"));
export const PROFILES = setting("PROFILES") === "1";
export const QUEUE = "queue";
export const WORKERS = "workers";

export const redis = new Redis(setting("REDIS_URL"), { enableAutoPipelining: true });
// A connection for each client, so that Postgres can commit many inserts with one flush.
const pool = new pg.Pool({
  max: Number(process.env.BENCH_CONNECTIONS ?? 64),
  connectionString: setting("DATABASE_URL"),
  options: "-c search_path=fanline",
});

export const keys = {
  inbox: (account: string): string => `inbox:${account}`,
  outbox: (celebrity: string): string => `outbox:${celebrity}`,
  celebrities: (reader: string): string => `celebrities:${reader}`,
  post: (id: string): string => `post:${id}`,
};

/** A prepared statement whose rows are arrays. */
export function statement<Row extends unknown[]>(
  name: string,
  text: string,
): (...values: unknown[]) => Promise<Row[]> {
  return async (...values) => (await pool.query<Row>({ name, text, values, rowMode: "array" })).rows;
}

/** The millisecond in an id. Ties are ordered by member, and the ids here are all of one length. */
export function scoreOf(id: string): number {
  return Number(BigInt(id) >> 21n);
}
