import type { AccountKey, Position } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import {
  type Member,
  type MemberKey,
  NOTIFICATIONS_LEASE,
  type SeenMarks,
} from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, rowsOf, type Session } from "../driver.js";

export function tablesOf({
  table,
}: Dialect): Record<"marks" | "groups" | "members" | "undone" | "webhooks", string> {
  return {
    marks: table("notification_marks"),
    groups: table("notification_groups"),
    members: table("notification_members"),
    undone: table("notification_undone"),
    webhooks: table("webhooks"),
  };
}

/** The columns of a `MemberKey`, and some keys as a parameter with those columns. */
export const CAUSE = { actor: "bigint", recipient: "bigint", topic: "text" } as const;
export const encodeCauses = (keys: readonly MemberKey[]): string =>
  encodeRows(keys.map(({ actor, recipient, topic }) => [actor, recipient, topic]));

/** A member as text, so that several fit in one column. */
export const MEMBER_TEXT = "actor || ' ' || position || ' ' || time_ms || ' ' || coalesce(via, -1)";

export function toMember(text: string): Member {
  const [actor, position, timeMs, via] = text.split(" ");
  const post: PostId = BigInt(via as string);
  return {
    actor: Number(actor),
    position: Number(position),
    timeMs: Number(timeMs),
    via: post < 0n ? null : post,
  };
}

/** Keeps out whoever else changes members, groups or marks, until commit. */
export async function lockLease(
  session: Session,
  dialect: Dialect,
): Promise<{ holder: string; position: Position } | undefined> {
  const [row] = await session.query<[string, bigint]>(
    `select holder, position from ${dialect.table("leases")} where name = '${NOTIFICATIONS_LEASE}' ${dialect.forUpdate}`,
  );
  return row && { holder: row[0], position: Number(row[1]) };
}

/** Whoever changes groups calls this, to raise their recipients' versions. It gives their marks. */
export async function touchRecipients(
  session: Session,
  dialect: Dialect,
  recipients: readonly AccountKey[],
): Promise<Map<AccountKey, SeenMarks>> {
  // SQLite needs the "where" to tell the conflict clause from a join's.
  const rows = await session.query(
    `insert into ${tablesOf(dialect).marks} as stored (recipient, seen_id, seen_latest, version)
     select owner, 0, 0, 1 from ${rowsOf(dialect, "$1", { owner: "bigint" })} as given where true
     on conflict (recipient) do update set version = stored.version + 1
     returning recipient, seen_id, seen_latest`,
    [encodeRows(Array.from(new Set(recipients), (key) => [key]))],
  );
  return new Map(rows.map(([key, id, latest]) => [Number(key), { id: Number(id), latest: Number(latest) }]));
}
