import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import { type Member, NOTIFICATIONS_LEASE, type SeenMarks } from "../../../ports/notification-store.js";
import type { Dialect, Session } from "../driver.js";

/**
 * Why a bare repost may be hidden from its recipient. A member with no guard is counted when it is written, which is
 * what lets a huge group be read quickly; one with a guard is put to the rules at each read.
 * The first two are the values of `accounts.private`.
 */
export const GUARD = { none: 0, privateAuthor: 1, followers: 2, feeds: 3 } as const;

export function tablesOf({ table }: Dialect): Record<"marks" | "groups" | "members" | "webhooks", string> {
  return {
    marks: table("notification_marks"),
    groups: table("notification_groups"),
    members: table("notification_members"),
    webhooks: table("webhooks"),
  };
}

/** With the limit in sight and no statistics yet, Postgres would sort a whole list and leave its index. */
export const limitOf = (parameter: string): string => `limit (select cast(${parameter} as integer))`;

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

/** Keeps out whoever else adds or removes members, until commit. */
export async function lockLease(
  session: Session,
  dialect: Dialect,
): Promise<{ holder: string; position: number } | undefined> {
  const [row] = await session.query<[string, bigint]>(
    `select holder, position from ${dialect.table("leases")} where name = '${NOTIFICATIONS_LEASE}' ${dialect.forUpdate}`,
  );
  return row && { holder: row[0], position: Number(row[1]) };
}

/** Keeps these recipients from marking anything until commit, so that nothing joins a group as it is being seen. */
export async function lockRecipients(
  session: Session,
  dialect: Dialect,
  recipients: readonly AccountKey[],
): Promise<Map<AccountKey, SeenMarks>> {
  const rows = await session.query(
    `select recipient, seen_id, seen_latest from ${tablesOf(dialect).marks}
     where ${dialect.inList("recipient", "$1", "bigint")} ${dialect.forUpdate}`,
    [dialect.list([...new Set(recipients)])],
  );
  return new Map(rows.map(([key, id, latest]) => [Number(key), { id: Number(id), latest: Number(latest) }]));
}
