import { randomUUID } from "node:crypto";
import type { CacheMark, Change } from "../../model/change.js";
import type { PostId } from "../../model/post-id.js";
import type { LogMark } from "../../ports/rows.js";
import type { ChangeLog, Commit } from "../../ports/store.js";
import type { Head } from "../../ports/write-transaction.js";
import type { Dialect, Driver, Row, Session, Step } from "./driver.js";

type LogRow = [position: bigint, stamp: string, timeMs: bigint, changes: string];

/**
 * The column is named after the format. Every read and every write uses it, so a process of an earlier version that
 * is still running fails, where it would otherwise apply its older rules to newer rows.
 */
const CHANGES = "changes_2";
const TRIM_BATCH = 2_000;

function toCommit([position, stamp, timeMs, changes]: [...LogRow, ...unknown[]]): Commit {
  return {
    position: Number(position),
    stamp,
    timeMs: Number(timeMs),
    changes: JSON.parse(changes) as Change[],
  };
}

/** A stamp includes the incarnation, so no mark from before a restore matches one after it. */
function stampOf(dialect: Dialect): string {
  return `stamp || ':' || ${dialect.incarnation}`;
}

export async function readMark(
  session: Pick<Session, "query">,
  dialect: Dialect,
): Promise<LogMark & { incarnation: string }> {
  const [row] = await session.query<[bigint, string, string]>(
    `select position, ${stampOf(dialect)}, ${dialect.incarnation}
     from ${dialect.table("log")} order by position desc limit 1`,
  );
  const [position, stamp, incarnation] = row as [bigint, string, string];
  return { position: Number(position), stamp, incarnation };
}

const CHOICES = "threshold, default_private";

function toChoices([threshold, defaultPrivate]: Row): Pick<Head, "threshold" | "defaultPrivate"> {
  return {
    threshold: threshold === null ? null : Number(threshold),
    defaultPrivate: Boolean(defaultPrivate),
  };
}

export interface LockedHead extends Head {
  /** The highest id that any post has, or -1. */
  lastPost: PostId;
  epoch: string | null;
  /** The incarnation in which the epoch began. */
  epochStore: string | null;
  /** Its marks, as JSON. */
  epochMarks: string | null;
}

/** Takes the writers' lock, which is held until commit. */
export async function lockHead(session: Session, dialect: Dialect): Promise<LockedHead> {
  const [[position, lastAccount, lastPost, timeMs, epoch, epochStore, epochMarks, ...choices] = []] =
    await session.query(
      `select position, last_account, last_post, time_ms, epoch, epoch_store, epoch_cache, ${CHOICES}
     from ${dialect.table("head")} ${dialect.forUpdate}`,
    );
  return {
    position: Number(position),
    lastAccount: Number(lastAccount),
    lastPost: lastPost as PostId,
    timeMs: Number(timeMs),
    ...toChoices(choices),
    epoch: epoch as string | null,
    epochStore: epochStore as string | null,
    epochMarks: epochMarks as string | null,
  };
}

export function commitSteps(
  dialect: Dialect,
  head: Head,
  lastPost: PostId,
  changes: Change[],
  marks?: readonly CacheMark[],
): Step[] {
  return [
    {
      table: "log",
      columns: ["position", "stamp", "time_ms", CHANGES],
      rows: [[head.position, randomUUID().slice(-12), head.timeMs, JSON.stringify(changes)]],
    },
    {
      sql: `update ${dialect.table("head")}
            set position = $1, last_account = $2, last_post = $3, time_ms = $4, threshold = $5, default_private = $6,
              epoch_cache = coalesce($7, epoch_cache)`,
      parameters: [
        head.position,
        head.lastAccount,
        lastPost,
        head.timeMs,
        head.threshold,
        Number(head.defaultPrivate),
        marks ? JSON.stringify(marks) : null,
      ],
    },
  ];
}

export function changeLog(driver: Driver): ChangeLog {
  const { dialect } = driver;
  const [log, head] = ["log", "head"].map(dialect.table);
  // The row at the mark comes too, to prove that nothing after it is missing, but without its changes.
  const fromPosition = `
    select position, ${stampOf(dialect)}, time_ms, case when position = $1 then '[]' else ${CHANGES} end
    from ${log} where position >= $1 order by position limit $2`;
  return {
    async head() {
      const { position, stamp } = await readMark(driver, dialect);
      return { position, stamp };
    },

    choices: async () => toChoices((await driver.query(`select ${CHOICES} from ${head}`))[0] as Row),

    async after(mark, limit) {
      const rows = await driver.query<LogRow>(fromPosition, [mark.position, limit + 1]);
      return rows[0]?.[1] === mark.stamp ? rows.slice(1).map(toCommit) : undefined;
    },

    async since(position, limit, upTo = Number.MAX_SAFE_INTEGER) {
      // One statement, so that a trim cannot fall between the two answers. The last commit is never trimmed.
      const rows = await driver.query<[...LogRow, trimmed: bigint]>(
        `select position, ${stampOf(dialect)}, time_ms, ${CHANGES}, (select trimmed from ${head})
         from ${log} where position > $1
           and position <= coalesce((select min(position) from ${log} where position >= $3), $3)
         order by position limit $2`,
        [position, limit, upTo],
      );
      const trimmed = Number(rows[0]?.[4] ?? 0);
      return { commits: rows.map(toCommit), lost: trimmed > Math.max(0, position) };
    },

    async trim(beforeMs, latestMs = Number.MAX_SAFE_INTEGER) {
      const oldest = await driver.query<[position: bigint, timeMs: bigint, hasChanges: bigint]>(
        `select position, time_ms, case when ${CHANGES} = '[]' then 0 else 1 end from ${log}
         where time_ms <= $1 and position < (select max(position) from ${log}) order by position limit ${TRIM_BATCH}`,
        [latestMs],
      );
      // Only ever a prefix goes, whatever the clock did, or a reader could step over a hole.
      const firstKept = oldest.findIndex(([, timeMs]) => timeMs >= beforeMs);
      const going = firstKept < 0 ? oldest : oldest.slice(0, firstKept);
      const last = going.at(-1);
      if (!last) return false;
      const [trimmed = 0] = going.findLast(([, , hasChanges]) => hasChanges > 0) ?? [];
      await driver.transaction(async (session) => {
        await session.query(`delete from ${log} where position <= $1`, [last[0]]);
        // Last, since it holds up writers until the commit.
        await session.query(`update ${head} set trimmed = $1 where trimmed < $1`, [trimmed]);
      });
      return last === oldest[TRIM_BATCH - 1];
    },
  };
}
