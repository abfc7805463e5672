import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import {
  type Effect,
  type MemberKey,
  type NewMember,
  NOTIFICATIONS_LEASE,
  type NotificationStore,
} from "../../../ports/notification-store.js";
import type { Dialect, Driver, Session, Value } from "../driver.js";
import { addMembers } from "./add.js";
import { readGroups } from "./groups.js";
import { sqlOutbox } from "./outbox.js";
import { MemberEditor } from "./remove.js";
import { GUARD, limitOf, lockLease, lockRecipients, MEMBER_TEXT, tablesOf, toMember } from "./tables.js";

const REMOVALS_PER_BATCH = 1_000;

const textOf = ({ actor, recipient, topic }: MemberKey): string => `${actor} ${recipient} ${topic}`;

/** Removals are done first, so whatever a later effect undoes is never added. */
async function apply(
  session: Session,
  dialect: Dialect,
  effects: Effect[],
  webhooks: boolean,
): Promise<void> {
  const added: NewMember[] = [];
  const removed = new Map<string, MemberKey>();
  const deletedPosts = new Set<PostId>();
  const privacy = new Set<AccountKey>();
  for (const effect of effects.toReversed()) {
    if ("remove" in effect) removed.set(textOf(effect.remove), effect.remove);
    else if ("removeVia" in effect) deletedPosts.add(effect.removeVia);
    else if ("privacy" in effect) privacy.add(effect.privacy);
    else if (!removed.has(textOf(effect.add)) && !deletedPosts.has(effect.add.via as PostId))
      added.push(effect.add);
  }
  const editor = new MemberEditor(session, dialect);
  await editor.removeKeys([...removed.values()]);
  await editor.removeVia([...deletedPosts]);
  await editor.reguard([...privacy]);
  await addMembers(session, dialect, added.reverse(), webhooks);
}

export function sqlNotifications(driver: Driver): NotificationStore {
  const { dialect } = driver;
  const { marks, groups, members, webhooks } = tablesOf(dialect);
  const leases = dialect.table("leases");
  const ownLease = `name = '${NOTIFICATIONS_LEASE}'`;

  /** Removes one batch of the members that meet a condition on `$1`. The order is that of the index to use. */
  async function removeSome(session: Session, condition: string, value: Value): Promise<boolean> {
    await lockLease(session, dialect);
    const editor = new MemberEditor(session, dialect);
    return (await editor.removeWhere(`${condition} ${limitOf("$2")}`, [value, REMOVALS_PER_BATCH])) > 0;
  }

  return {
    outbox: sqlOutbox(driver),

    record: (holder, effects, upTo, withWebhooks) =>
      driver.transaction(async (session) => {
        const lease = await lockLease(session, dialect);
        if (lease?.holder !== holder) return false;
        if (upTo <= lease.position) return true;
        const fresh = effects.filter(({ position }) => position > lease.position);
        await apply(session, dialect, fresh, withWebhooks);
        await session.query(`update ${leases} set position = $1 where ${ownLease}`, [upTo]);
        return true;
      }),

    async standing(recipient) {
      const [[position, id, latest] = []] = await driver.query(
        `select position, seen_id, seen_latest from ${leases} left join ${marks} on recipient = $1 where ${ownLease}`,
        [recipient],
      );
      return {
        position: Math.max(0, Number(position ?? 0)),
        seen: { id: Number(id ?? 0), latest: Number(latest ?? 0) },
      };
    },

    groups: (recipient, avoided, query) => readGroups(driver, recipient, avoided, query),

    async member({ recipient, group, position }) {
      const [row] = await driver.query<[string]>(
        `select ${MEMBER_TEXT} from ${members}
         where recipient = $1 and group_id = $2 and guard in (${Object.values(GUARD)}) and position = $3`,
        [recipient, group, position],
      );
      return row && toMember(row[0]);
    },

    async markSeen(recipient, { id, latest }) {
      await driver.transaction((session) =>
        session.query(
          `update ${marks} set seen_id = case when seen_id < $2 then $2 else seen_id end,
             seen_latest = case when seen_latest < $3 then $3 else seen_latest end
           where recipient = $1`,
          [recipient, id, latest],
        ),
      );
    },

    markRead: (recipient, ids) =>
      driver.transaction(async (session) => {
        await lockRecipients(session, dialect, [recipient]);
        await session.query(
          `update ${groups} set is_read = 1
           where recipient = $1 and ${dialect.inList("id", "$2", "bigint")} and is_read = 0`,
          [recipient, dialect.list(ids)],
        );
      }),

    async expire(beforeMs) {
      const [[oldestMs] = []] = await driver.query(`select min(time_ms) from ${members}`);
      if (Number(oldestMs ?? beforeMs) >= beforeMs) return false;
      return driver.transaction((session) => removeSome(session, "time_ms < $1 order by time_ms", beforeMs));
    },

    // Under the lease's lock, a consumer has either committed already or will see that the account is erased.
    purge: (accounts) =>
      driver.transaction(async (session) => {
        const list = dialect.list(accounts);
        const [caused, received] = ["actor", "recipient"].map((end) => dialect.inList(end, "$1", "bigint"));
        if (await removeSome(session, `${caused} order by actor, recipient, topic`, list)) return true;
        if (await removeSome(session, `${received} order by recipient, group_id`, list)) return true;
        for (const table of [marks, webhooks])
          await session.query(`delete from ${table} where ${received}`, [list]);
        return false;
      }),
  };
}
