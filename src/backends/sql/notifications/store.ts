import { GUARD, NOTIFICATIONS_LEASE, type NotificationStore } from "../../../ports/notification-store.js";
import { type Driver, encodeRows, rowsOf, type Session, type Value } from "../driver.js";
import { limitOf } from "../select.js";
import { readGroups } from "./groups.js";
import { saveMarks } from "./marks.js";
import { sqlOutbox } from "./outbox.js";
import { MemberEditor } from "./remove.js";
import { lockLease, MEMBER_TEXT, tablesOf, toMember } from "./tables.js";
import { beginNotifications } from "./transaction.js";

const REMOVALS_PER_BATCH = 1_000;

export function sqlNotifications(driver: Driver): NotificationStore {
  const { dialect } = driver;
  const { marks, groups, members, undone, webhooks } = tablesOf(dialect);
  const leases = dialect.table("leases");
  const ownLease = `name = '${NOTIFICATIONS_LEASE}'`;

  /** Removes one batch of the members that meet a condition on `$1`. The order is that of the index to use. */
  async function removeSome(session: Session, condition: string, value: Value): Promise<boolean> {
    await lockLease(session, dialect);
    const editor = new MemberEditor(session, dialect);
    return (await editor.removeWhere(`${condition} ${limitOf("$2")}`, [value, REMOVALS_PER_BATCH])) > 0;
  }

  /** The same, for what is remembered of undone members. */
  async function forgetSome(session: Session, condition: string, value: Value): Promise<boolean> {
    await lockLease(session, dialect);
    const gone = await session.query(
      `delete from ${undone} where (actor, recipient, topic) in
         (select actor, recipient, topic from ${undone} where ${condition} ${limitOf("$2")}) returning 1`,
      [value, REMOVALS_PER_BATCH],
    );
    return gone.length > 0;
  }

  return {
    outbox: sqlOutbox(driver),

    transaction: (work) =>
      driver.transaction(async (session) => work(await beginNotifications(session, dialect))),

    async standing(recipient) {
      const [[position, id, latest, version] = []] = await driver.query(
        `select position, seen_id, seen_latest, version from ${leases} left join ${marks} on recipient = $1 where ${ownLease}`,
        [recipient],
      );
      return {
        position: Math.max(0, Number(position ?? 0)),
        seen: { id: Number(id ?? 0), latest: Number(latest ?? 0) },
        version: Number(version ?? 0),
      };
    },

    groups: (recipient, sieve, query) => readGroups(driver, recipient, sieve, query),

    async member({ recipient, group, position }) {
      const [row] = await driver.query<[string]>(
        `select ${MEMBER_TEXT} from ${members}
         where recipient = $1 and group_id = $2 and guard in (${Object.values(GUARD)}) and position = $3`,
        [recipient, group, position],
      );
      return row && toMember(row[0]);
    },

    async withhold({ recipient, position }) {
      const untold = `from ${undone} where recipient = $1 and position = $2 and is_seen = 0`;
      if ((await driver.query(`select 1 ${untold}`, [recipient, position])).length === 0) return;
      await driver.transaction(async (session) => {
        await lockLease(session, dialect);
        await session.query(`delete ${untold}`, [recipient, position]);
      });
    },

    async unread(recipient, ids) {
      const rows = await driver.query(
        `select g from ${rowsOf(dialect, "$2", { g: "bigint" })} as wanted
         where (select is_read from ${groups} where recipient = $1 and id = g) = 0`,
        [recipient, encodeRows(ids.map((id) => [id]))],
      );
      return rows.map(([id]) => Number(id));
    },

    mark: (given) => driver.transaction((session) => saveMarks(session, dialect, given)),

    async expire(beforeMs, undoneBeforeMs) {
      const [[oldestMs, undoneMs] = []] = await driver.query(
        `select (select min(time_ms) from ${members}), (select min(undone_ms) from ${undone})`,
      );
      if (Number(oldestMs ?? beforeMs) < beforeMs)
        return driver.transaction((session) =>
          removeSome(session, "time_ms < $1 order by time_ms", beforeMs),
        );
      if (Number(undoneMs ?? undoneBeforeMs) >= undoneBeforeMs) return false;
      return driver.transaction((session) =>
        forgetSome(session, "undone_ms < $1 order by undone_ms", undoneBeforeMs),
      );
    },

    // Under the lease's lock, a consumer has either committed already or will see that the account is erased.
    purge: (accounts) =>
      driver.transaction(async (session) => {
        const list = dialect.list(accounts);
        const [caused, received] = ["actor", "recipient"].map((end) => dialect.inList(end, "$1", "bigint"));
        if (await removeSome(session, `${caused} order by actor, recipient, topic`, list)) return true;
        if (await removeSome(session, `${received} order by recipient, group_id`, list)) return true;
        if (await forgetSome(session, `${caused} order by actor, recipient, topic`, list)) return true;
        if (await forgetSome(session, `${received} order by recipient, position`, list)) return true;
        for (const table of [marks, webhooks])
          await session.query(`delete from ${table} where ${received}`, [list]);
        return false;
      }),
  };
}
