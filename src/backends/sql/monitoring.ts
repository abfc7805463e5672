import type { Monitoring } from "../../ports/monitoring.js";
import { type Driver, execute } from "./driver.js";

const MOST_COUNTED = 100_000;

export function sqlMonitoring(driver: Driver): Monitoring {
  const { nowMs, table } = driver.dialect;
  const processes = table("processes");
  const count = (name: string): string =>
    `(select count(*) from (select 1 from ${table(name)} limit ${MOST_COUNTED}) as counted)`;
  return {
    report: (id, body, ttlMs) =>
      driver.transaction(async (session) => {
        // Before this process's own row is locked, so that two which have both lapsed cannot deadlock.
        await session.query(`delete from ${processes} where expires_ms <= ${nowMs}`);
        await session.query(
          `insert into ${processes} (id, report, expires_ms) values ($1, $2, ${nowMs} + cast($3 as bigint))
           on conflict (id) do update set report = excluded.report, expires_ms = excluded.expires_ms`,
          [id, body, ttlMs],
        );
      }),

    async withdraw(id) {
      await execute(driver, `delete from ${processes} where id = $1`, [id]);
    },

    async reports() {
      return (
        await driver.query<[string]>(`select report from ${processes} where expires_ms > ${nowMs}`)
      ).flat();
    },

    nowMs: async () => Number((await driver.query(`select ${nowMs}`))[0]?.[0]),

    async postsFrom(id, limit) {
      const sql = `select id from ${table("posts")} where id >= $1 and body is not null order by id desc limit $2`;
      return (await driver.query<[bigint]>(sql, [id, limit])).flat();
    },

    async gauges() {
      const [[lastAccount, deadLetters, webhooks, oldestMs] = []] = await driver.query(
        `select last_account, ${count("dead_letters")}, ${count("webhooks")},
           (select time_ms from ${table("webhooks")} order by position limit 1)
         from ${table("head")}`,
      );
      return {
        lastAccount: Number(lastAccount),
        deadLetters: Number(deadLetters),
        webhooks: Number(webhooks),
        oldestWebhookMs: oldestMs === null ? undefined : Number(oldestMs),
      };
    },
  };
}
