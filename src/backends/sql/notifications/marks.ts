import type { AccountKey } from "../../../model/change.js";
import type { Mark, SeenMarks } from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, rowsOf, type Session } from "../driver.js";
import { lockLease, tablesOf } from "./tables.js";

/** Under the lease's lock, so that nothing joins a group as it is being seen. */
export async function saveMarks(session: Session, dialect: Dialect, given: readonly Mark[]): Promise<void> {
  const { marks, groups } = tablesOf(dialect);
  const highest = new Map<AccountKey, SeenMarks & { step: number }>();
  const read = new Map<string, [AccountKey, number]>();
  for (const mark of given) {
    const { recipient } = mark;
    const own = highest.get(recipient) ?? { id: 0, latest: 0, step: 0 };
    highest.set(recipient, own);
    if ("seen" in mark) {
      own.id = Math.max(own.id, mark.seen.id);
      own.latest = Math.max(own.latest, mark.seen.latest);
    } else {
      own.step = 1;
      for (const id of mark.read) read.set(`${recipient} ${id}`, [recipient, id]);
    }
  }

  await lockLease(session, dialect);
  const columns = { owner: "bigint", id: "bigint", latest: "bigint", step: "bigint" } as const;
  await session.apply([
    {
      sql: `update ${marks} set version = version + step,
              seen_id = case when seen_id < id then id else seen_id end,
              seen_latest = case when seen_latest < latest then latest else seen_latest end
            from ${rowsOf(dialect, "$1", columns)} as given where recipient = owner`,
      parameters: [encodeRows(Array.from(highest, ([key, { id, latest, step }]) => [key, id, latest, step]))],
    },
    {
      sql: `update ${groups} set is_read = 1
            where (recipient, id) in ${rowsOf(dialect, "$1", { owner: "bigint", group_id: "bigint" })}`,
      parameters: [encodeRows([...read.values()])],
    },
  ]);
}
