import type { Outbox } from "../../../ports/notification-store.js";
import { type Driver, encodeRows, execute, rowsOf } from "../driver.js";
import { limitOf } from "../select.js";
import { tablesOf } from "./tables.js";

const SHED_BATCH = 2_000;

export function sqlOutbox(driver: Driver): Outbox {
  const { dialect } = driver;
  const { webhooks } = tablesOf(dialect);
  const attempts = `${rowsOf(dialect, "$1", { p: "bigint", r: "bigint", retry_ms: "bigint" })} as attempt`;
  const unlessLocked = dialect.forUpdate && `${dialect.forUpdate} skip locked`;
  return {
    async exchange(ended, { nowMs, untilMs, limit }) {
      // An idle outbox takes no lock.
      const due = `from ${webhooks} where due_ms <= $1 order by due_ms`;
      if (
        ended.length === 0 &&
        (limit === 0 || (await driver.query(`select 1 ${due} limit 1`, [nowMs])).length === 0)
      )
        return [];
      const rows = await driver.transaction(async (session) => {
        if (ended.length > 0) {
          const given = [
            encodeRows(ended.map((one) => [one.position, one.recipient, one.retryAtMs ?? null])),
          ];
          await session.query(
            `delete from ${webhooks} where (position, recipient) in (select p, r from ${attempts} where retry_ms is null)`,
            given,
          );
          await session.query(
            `update ${webhooks} set due_ms = retry_ms from ${attempts}
             where position = p and recipient = r and retry_ms is not null`,
            given,
          );
        }
        return session.query(
          `with claimed as materialized (select position, recipient ${due} limit $2 ${unlessLocked})
           update ${webhooks} set due_ms = $3, attempts = attempts + 1
           where (position, recipient) in (select * from claimed) returning position, recipient, group_id, attempts`,
          [nowMs, limit, untilMs],
        );
      });
      return rows
        .map((row) => row.map(Number) as [number, number, number, number])
        .map(([position, recipient, group, attempts]) => ({ position, recipient, group, attempts }));
    },

    async recall(afterMs) {
      const late = "where due_ms > $1";
      if ((await driver.query(`select 1 from ${webhooks} ${late} limit 1`, [afterMs])).length === 0) return;
      await execute(driver, `update ${webhooks} set due_ms = 0 ${late}`, [afterMs]);
    },

    async shed(beforeMs, keep) {
      const excess = (await this.depth()) - keep;
      const oldest = await driver.query(
        `select position, recipient, time_ms from ${webhooks} order by position ${limitOf("$1")}`,
        [SHED_BATCH],
      );
      const doomed = oldest.filter(([, , timeMs], at) => at < excess || Number(timeMs) < beforeMs);
      const ended = doomed.map(([position, recipient]) => ({
        position: Number(position),
        recipient: Number(recipient),
      }));
      await this.exchange(ended, { nowMs: 0, untilMs: 0, limit: 0 });
      return ended.length;
    },

    depth: async () => Number((await driver.query(`select count(*) from ${webhooks}`))[0]?.[0]),
  };
}
