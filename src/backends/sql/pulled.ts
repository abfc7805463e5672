import type { PulledRange, Settlement } from "../../model/change.js";
import { type Dialect, encodeRows, rowsOf, type Session } from "./driver.js";

// The sources with posts left pulled, as a new process needs them. It mirrors engine/delivery/inboxes/pulled-sources.ts.

const RANGE = { source: "bigint", head: "bigint", position: "bigint", low: "bigint" } as const;

export async function readPulled(
  session: Pick<Session, "query">,
  dialect: Dialect,
  limit: number,
): Promise<PulledRange[]> {
  const sql = `select source, head, position, low, open from ${dialect.table("pulled")} limit $1`;
  const rows = await session.query(sql, [limit]);
  return rows.map(([source, head, position, low, open]) => [
    Number(source),
    String(head),
    Number(position),
    open ? String(low) : null,
  ]);
}

export async function settlePulled(
  session: Session,
  dialect: Dialect,
  { pulled, demoted = [] }: Settlement,
): Promise<void> {
  const table = dialect.table("pulled");
  if (pulled.length > 0) {
    const widest = (column: string, beyond = ">"): string =>
      `${column} = case when excluded.${column} ${beyond} known.${column} then excluded.${column} else known.${column} end`;
    await session.query(
      `insert into ${table} as known (source, head, position, low, open)
       select source, max(head), max(position), min(coalesce(low, 0)), max(case when low is null then 0 else 1 end)
       from ${rowsOf(dialect, "$1", RANGE)} as raised where true group by source
       on conflict (source) do update
       set ${widest("head")}, ${widest("position")}, ${widest("low", "<")}, ${widest("open")}`,
      [encodeRows(pulled)],
    );
  }
  if (demoted.length === 0) return;
  await session.query(
    `update ${table} as known set open = 0, head = case when pushed.rest < known.head then pushed.rest else known.head end
     from ${rowsOf(dialect, "$1", { ...RANGE, rest: "bigint" })} as pushed
     where known.source = pushed.source
       and known.head <= pushed.head and known.low >= pushed.low and known.position <= pushed.position`,
    [encodeRows(demoted.map(([range, head]) => [...range, head ?? -1]))],
  );
  const sources = dialect.list(demoted.map(([[source]]) => source));
  await session.query(`delete from ${table} where ${dialect.inList("source", "$1", "bigint")} and head < 0`, [
    sources,
  ]);
}
