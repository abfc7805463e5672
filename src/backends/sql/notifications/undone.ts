// What is remembered of members that were taken back, so that doing and undoing a thing over and over is told once.
import type { MemberKey, Undone } from "../../../ports/notification-store.js";
import { type Dialect, rowsOf, type Session } from "../driver.js";
import { CAUSE, encodeCauses, tablesOf } from "./tables.js";

const COLUMNS = ["actor", "recipient", "topic", "group_id", "position", "time_ms", "is_seen", "is_read"];

export function rememberUndone(session: Session, undone: readonly Undone[], nowMs: number): Promise<void> {
  const rows = undone.map(({ actor, recipient, topic, group, position, timeMs, seen, read }) => [
    ...[actor, recipient, topic, group, position, timeMs],
    ...[Number(seen), Number(read), nowMs],
  ]);
  return session.insert("notification_undone", [...COLUMNS, "undone_ms"], rows);
}

export async function takeUndone(
  session: Session,
  dialect: Dialect,
  causes: readonly MemberKey[],
): Promise<Undone[]> {
  const rows = await session.query(
    `delete from ${tablesOf(dialect).undone} where (actor, recipient, topic) in ${rowsOf(dialect, "$1", CAUSE)}
     returning ${COLUMNS.join(", ")}`,
    [encodeCauses(causes)],
  );
  return rows.map(
    ([actor, recipient, topic, group, position, timeMs, seen, read]): Undone => ({
      actor: Number(actor),
      recipient: Number(recipient),
      topic: topic as string,
      group: Number(group),
      position: Number(position),
      timeMs: Number(timeMs),
      seen: Number(seen) === 1,
      read: Number(read) === 1,
    }),
  );
}
