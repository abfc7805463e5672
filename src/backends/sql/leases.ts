import type { Leases } from "../../ports/coordination.js";
import { type Driver, execute } from "./driver.js";

export function sqlLeases(driver: Driver): Leases {
  const { nowMs } = driver.dialect;
  const leases = driver.dialect.table("leases");
  return {
    async hold(name, holder, ttlMs, start) {
      const [row] = await execute(
        driver,
        `insert into ${leases} as lease (name, holder, expires_ms, position)
         values ($1, $2, ${nowMs} + cast($3 as bigint), $4)
         on conflict (name) do update set holder = excluded.holder, expires_ms = excluded.expires_ms
         where lease.holder = excluded.holder or lease.expires_ms <= ${nowMs}
           -- A lease that runs far longer than any is given for was taken before the clock went back.
           or lease.expires_ms > excluded.expires_ms + 60000
         returning position`,
        [name, holder, ttlMs, start],
      );
      return row && Number(row[0]);
    },

    async advance(name, holder, position) {
      const sql = `update ${leases} set position = $3 where name = $1 and holder = $2 returning 1`;
      return (await execute(driver, sql, [name, holder, position])).length > 0;
    },

    async release(name, holder) {
      const sql = `update ${leases} set expires_ms = 0 where name = $1 and holder = $2`;
      await execute(driver, sql, [name, holder]);
    },

    async list(prefix) {
      const rows = await driver.query<[string, bigint, bigint]>(
        `select name, expires_ms - ${nowMs}, position from ${leases}
         where substr(name, 1, length(cast($1 as text))) = $1 order by name`,
        [prefix],
      );
      return rows.map(([name, leftMs, position]) => ({ name, held: leftMs > 0, position: Number(position) }));
    },

    async remove(name) {
      await execute(driver, `delete from ${leases} where name = $1`, [name]);
    },
  };
}
