import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import {
  type GroupState,
  GUARD,
  isSeen,
  type MemberKey,
  type SeenMarks,
  type Undone,
} from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session, type Value } from "../driver.js";
import { CAUSE, encodeCauses, tablesOf, touchRecipients } from "./tables.js";

/** Takes members out of groups, or out of their counts. The caller holds the lease's lock. */
export class MemberEditor {
  private readonly tables: ReturnType<typeof tablesOf>;

  constructor(
    private readonly session: Session,
    private readonly dialect: Dialect,
  ) {
    this.tables = tablesOf(dialect);
  }

  async removeCauses(keys: readonly MemberKey[]): Promise<Undone[]> {
    const wanted = `select * from ${rowsOf(this.dialect, "$1", CAUSE)} as wanted`;
    return keys.length === 0 ? [] : this.remove(wanted, [encodeCauses(keys)]);
  }

  async removeVia(posts: readonly PostId[]): Promise<Undone[]> {
    const wanted = this.keysWhere(this.dialect.inList("via", "$1", "bigint"));
    return posts.length === 0 ? [] : this.remove(wanted, [this.dialect.list(posts)]);
  }

  /** The condition may end in an order and a limit. Gives how many went. */
  async removeWhere(condition: string, parameters: Value[]): Promise<number> {
    return (await this.remove(this.keysWhere(condition), parameters)).length;
  }

  async reguard(actors: readonly AccountKey[], from: number, to: number): Promise<void> {
    if (actors.length === 0) return;
    const { session, dialect } = this;
    const rows = await session.query(
      `update ${this.tables.members} set guard = ${to}
       where ${dialect.inList("actor", "$1", "bigint")} and via is not null and topic like 'repost %' and guard = ${from}
       returning recipient, group_id, ${Number(to === GUARD.none) - Number(from === GUARD.none)}`,
      [dialect.list(actors)],
    );
    await this.recount(rows);
  }

  private keysWhere(condition: string): string {
    return `select actor, recipient, topic from ${this.tables.members} where ${condition}`;
  }

  private async remove(keys: string, parameters: Value[]): Promise<Undone[]> {
    const rows = await this.session.query(
      `delete from ${this.tables.members} where (actor, recipient, topic) in (${keys})
       returning recipient, group_id, case when guard = ${GUARD.none} then -1 else 0 end,
         actor, topic, position, time_ms`,
      parameters,
    );
    const groups = await this.recount(rows.map((row) => row.slice(0, 3)));
    return rows.map(([recipient, id, , actor, topic, position, timeMs]) => {
      const [group, marks] = groups.get(`${recipient} ${id}`) as [GroupState, SeenMarks];
      return {
        actor: Number(actor),
        recipient: Number(recipient),
        topic: topic as string,
        group: group.id,
        position: Number(position),
        timeMs: Number(timeMs),
        seen: isSeen(group, Number(position), marks),
        read: group.read,
      };
    });
  }

  /**
   * Adds each row's step to its group's count, and removes the groups that are left empty. Gives how each group
   * stood, under its recipient and id.
   */
  private async recount(steps: Row[]): Promise<Map<string, [GroupState, SeenMarks]>> {
    if (steps.length === 0) return new Map();
    const { session, dialect } = this;
    const { groups, members } = this.tables;
    const marks = await touchRecipients(
      session,
      dialect,
      steps.map(([recipient]) => Number(recipient)),
    );
    const given = `${rowsOf(dialect, "$1", { owner: "bigint", group_id: "bigint", step: "bigint" })} as given`;
    const parameters = [encodeRows(steps)];
    const rows = await session.query(
      `update ${groups} set counted = counted + total
       from (select owner, group_id, sum(step) as total from ${given} group by owner, group_id) as totals
       where recipient = owner and id = group_id returning recipient, id, seen_to, is_read`,
      parameters,
    );
    await session.query(
      `delete from ${groups} as stored where (recipient, id) in (select owner, group_id from ${given}) and counted = 0
       and (select 1 from ${members} where recipient = stored.recipient and group_id = stored.id limit 1) is null`,
      parameters,
    );
    return new Map(
      rows.map(([recipient, id, seenTo, read]) => [
        `${recipient} ${id}`,
        [
          { id: Number(id), seenTo: Number(seenTo), read: Number(read) === 1 },
          marks.get(Number(recipient)) as SeenMarks,
        ],
      ]),
    );
  }
}
