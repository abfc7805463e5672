import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { MemberKey } from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session, type Value } from "../driver.js";
import { GUARD, lockRecipients, tablesOf } from "./tables.js";

const CAUSE = { actor: "bigint", recipient: "bigint", topic: "text" } as const;

/** Takes members out of groups, or out of their counts. The caller holds the lease's lock. */
export class MemberEditor {
  private readonly tables: ReturnType<typeof tablesOf>;

  constructor(
    private readonly session: Session,
    private readonly dialect: Dialect,
  ) {
    this.tables = tablesOf(dialect);
  }

  async removeKeys(keys: readonly MemberKey[]): Promise<number> {
    if (keys.length === 0) return 0;
    const rows = encodeRows(keys.map(({ actor, recipient, topic }) => [actor, recipient, topic]));
    return this.remove(`select * from ${rowsOf(this.dialect, "$1", CAUSE)} as wanted`, [rows]);
  }

  async removeVia(posts: readonly PostId[]): Promise<number> {
    if (posts.length === 0) return 0;
    return this.removeWhere(this.dialect.inList("via", "$1", "bigint"), [this.dialect.list(posts)]);
  }

  /** The condition may end in an order and a limit. Gives how many went. */
  removeWhere(condition: string, parameters: Value[]): Promise<number> {
    return this.remove(
      `select actor, recipient, topic from ${this.tables.members} where ${condition}`,
      parameters,
    );
  }

  /** Brings the guards of these accounts' public reposts in line with their privacy. */
  async reguard(actors: readonly AccountKey[]): Promise<void> {
    if (actors.length === 0) return;
    const { session, dialect } = this;
    const rows = await session.query(
      `update ${this.tables.members} set guard = ${GUARD.privateAuthor} - guard
       where ${dialect.inList("actor", "$1", "bigint")}
         and via is not null and topic like 'repost %' and guard <= ${GUARD.privateAuthor}
         and guard <> (select private from ${dialect.table("accounts")} where id = actor)
       returning recipient, group_id, case when guard = ${GUARD.none} then 1 else -1 end`,
      [dialect.list(actors)],
    );
    await this.recount(rows);
  }

  private async remove(keys: string, parameters: Value[]): Promise<number> {
    const rows = await this.session.query(
      `delete from ${this.tables.members} where (actor, recipient, topic) in (${keys})
       returning recipient, group_id, case when guard = ${GUARD.none} then -1 else 0 end`,
      parameters,
    );
    await this.recount(rows);
    return rows.length;
  }

  /** Adds each row's step to its group's count, and removes the groups that are left empty. */
  private async recount(steps: Row[]): Promise<void> {
    if (steps.length === 0) return;
    const { session, dialect } = this;
    const { groups, members } = this.tables;
    await lockRecipients(
      session,
      dialect,
      steps.map(([recipient]) => Number(recipient)),
    );
    const given = `${rowsOf(dialect, "$1", { owner: "bigint", group_id: "bigint", step: "bigint" })} as given`;
    const parameters = [encodeRows(steps)];
    await session.query(
      `update ${groups} set counted = counted + total
       from (select owner, group_id, sum(step) as total from ${given} group by owner, group_id) as totals
       where recipient = owner and id = group_id`,
      parameters,
    );
    await session.query(
      `delete from ${groups} as stored where (recipient, id) in (select owner, group_id from ${given}) and counted = 0
       and (select 1 from ${members} where recipient = stored.recipient and group_id = stored.id limit 1) is null`,
      parameters,
    );
  }
}
