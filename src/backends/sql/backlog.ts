import { randomBytes } from "node:crypto";
import { type CacheMark, type ChangeBody, type Job, marksAfter, type Position } from "../../model/change.js";
import type { Backlog, BacklogSnapshot } from "../../ports/coordination.js";
import { type Driver, execute, type Session, type Step } from "./driver.js";
import { commitSteps, lockHead, readMark } from "./log.js";
import { readPulled, settlePulled } from "./pulled.js";

type Reader = Pick<Session, "query">;

/** Older letters go, unless their job still waits: those are bounded with the jobs. */
const KEPT_LETTERS = 10_000;

const toJob = ([body]: [string]): Job => JSON.parse(body) as Job;

/** An epoch holds only in the incarnation that it began in. */
function epochIn(incarnation: string, epoch: string | null, begunIn: string | null): string | undefined {
  return epoch && begunIn === incarnation ? epoch : undefined;
}

export function sqlBacklog(driver: Driver): Backlog {
  const { dialect } = driver;
  const [head, jobs, pulled, letters] = ["head", "jobs", "pulled", "dead_letters"].map(dialect.table);
  // "not exists" would become a join, which may lose the jobs' order.
  const notParked = `(select 1 from ${letters} as letter where letter.position = job.position) is null`;

  async function readEpoch(session: Reader): Promise<Omit<BacklogSnapshot, "unsettled">> {
    const { incarnation, ...mark } = await readMark(session, dialect);
    const [row] = await session.query<string[]>(
      `select database_id, epoch, epoch_cache, epoch_store from ${head}`,
    );
    const [database, id, marks, begunIn] = row as [string, string, string, string];
    const epoch = epochIn(incarnation, id, begunIn)
      ? { database, id, marks: JSON.parse(marks) as CacheMark[] }
      : undefined;
    return { mark, database, epoch };
  }

  /** Runs under the writers' lock. It logs the change that `work` returns, in one go with any steps. */
  function logged(
    work: (
      session: Session,
      at: { position: Position; epoch: string | undefined; incarnation: string },
    ) => Promise<[change: ChangeBody, ...steps: Step[]] | undefined>,
  ): Promise<void> {
    return driver.transaction(async (session) => {
      const { incarnation } = await readMark(session, dialect);
      const locked = await lockHead(session, dialect);
      const position = locked.position + 1;
      const epoch = epochIn(incarnation, locked.epoch, locked.epochStore);
      const done = await work(session, { position, epoch, incarnation });
      if (!done) return;
      const [change, ...steps] = done;
      const marks =
        "seal" in change && change.seal
          ? marksAfter(JSON.parse(locked.epochMarks as string), position, change.seal)
          : undefined;
      const commit = commitSteps(
        dialect,
        { ...locked, position },
        locked.lastPost,
        [{ ...change, position }],
        marks,
      );
      await session.apply([...steps, ...commit]);
    });
  }

  async function readUnsettled(session: Reader, limit: number): Promise<BacklogSnapshot["unsettled"]> {
    const sql = `select body, time_ms from ${jobs} order by position limit $1`;
    const waiting = await session.query<[string, bigint]>(sql, [limit + 1]);
    const ranges = await readPulled(session, dialect, limit + 1);
    if (waiting.length > limit || ranges.length > limit) return undefined;
    return { jobs: waiting.map(([body, timeMs]) => [toJob([body]), Number(timeMs)]), pulled: ranges };
  }

  return {
    async snapshot(limit) {
      const session = await driver.snapshot("brief");
      try {
        const { mark, database, epoch } = await readEpoch(session);
        const unsettled = epoch ? await readUnsettled(session, limit) : { jobs: [], pulled: [] };
        return { mark, database, epoch, unsettled };
      } finally {
        await session.close();
      }
    },

    renew: (replaces, mark) =>
      logged(async (session, { position, epoch: current, incarnation }) => {
        if (current !== undefined && current !== replaces) return undefined;
        await session.query(`update ${head} set epoch = $1, epoch_cache = $2, epoch_store = $3`, [
          mark === undefined ? null : randomBytes(8).toString("hex"),
          JSON.stringify([[position, mark]]),
          incarnation,
        ]);
        await session.query(`delete from ${jobs}`);
        await session.query(`delete from ${pulled}`);
        return [{ kind: "epoch", next: (await readEpoch(session)).epoch }];
      }),

    async due(lane, { index, of }, dueMs, limit, except = [0, 0]) {
      // The inner limit cuts nothing, but keeps Postgres walking the index. It would otherwise read the whole
      // backlog for each pass, and all that has been settled since the last vacuum.
      const rows = await driver.query<[string]>(
        `select body from (
           select position, owner, time_ms, body from ${jobs} where lane = $1
           order by position limit (select ${Number.MAX_SAFE_INTEGER})
         ) as job
         where owner % cast($2 as integer) = $3 and time_ms <= $4 and position not between $6 and $7
           and ${notParked} order by position limit $5`,
        [lane, of, index, dueMs, limit, ...except],
      );
      return rows.map(toJob);
    },

    settle: (epoch, settlement) =>
      logged(async (session, { epoch: current }) => {
        if (current !== epoch) return undefined;
        await settlePulled(session, dialect, settlement);
        const sql = `delete from ${jobs} where ${dialect.inList("position", "$1", "bigint")}`;
        return [
          { kind: "settled", ...settlement },
          { sql, parameters: [dialect.list(settlement.positions)] },
        ];
      }),

    async depth() {
      const counts = [jobs, pulled, letters].map((table) => `(select count(*) from ${table})`);
      const [row = []] = await driver.query(`select ${counts.join(", ")}`);
      return { jobs: Number(row[0]), pulled: Number(row[1]), deadLetters: Number(row[2]) };
    },

    async park({ position, body, error, timeMs }) {
      await driver.transaction(async (session) => {
        await session.query(
          `insert into ${letters} (position, body, error, time_ms) values ($1, $2, $3, $4) on conflict do nothing`,
          // Postgres text cannot hold NUL, and a foreign message may.
          [position, body.replaceAll("\0", "\ufffd"), error.replaceAll("\0", "\ufffd"), timeMs],
        );
        await session.query(
          `delete from ${letters} as letter where id <= (select max(id) from ${letters}) - ${KEPT_LETTERS}
           and not exists (select 1 from ${jobs} as job where job.position = letter.position)`,
        );
      });
    },

    async deadLetters(afterId, limit) {
      const rows = await driver.query<[bigint, bigint | null, string, string, bigint]>(
        `select id, position, body, error, time_ms from ${letters} where id > $1 order by id limit $2`,
        [afterId, limit],
      );
      return rows.map(([id, position, body, error, timeMs]) => ({
        id: Number(id),
        position: position === null ? null : Number(position),
        body,
        error,
        timeMs: Number(timeMs),
      }));
    },

    async unpark(ids) {
      const sql = `delete from ${letters} where ${dialect.inList("id", "$1", "bigint")}`;
      await execute(driver, sql, [dialect.list(ids)]);
    },
  };
}
