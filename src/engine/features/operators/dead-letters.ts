import { z } from "zod";
import { deadLetterOptionsSchema } from "../../../model/inputs.js";
import { parse } from "../../../model/parse.js";
import type { DeadLetter } from "../../../model/status.js";
import type { Backlog } from "../../../ports/coordination.js";

const PAGE = 100;

export async function listDeadLetters(backlog: Backlog, options: unknown): Promise<DeadLetter[]> {
  const { after = 0, limit = PAGE } = parse(deadLetterOptionsSchema, options ?? {}, "options");
  const letters = await backlog.deadLetters(after, limit);
  return letters.map(({ timeMs, ...letter }) => ({ ...letter, time: new Date(timeMs).toISOString() }));
}

/** Hands these jobs, or all, back to the workers, and gives how many letters left the list. */
export async function replayDeadLetters(backlog: Backlog, ids: unknown): Promise<number> {
  const wanted = ids === undefined ? undefined : new Set(parse(z.array(z.int()), ids, "ids"));
  // Listed first, so that a job which fails again meanwhile is not replayed for ever.
  const found: number[] = [];
  for (let page = await backlog.deadLetters(0, PAGE); page.length > 0; ) {
    for (const { id } of page) if (wanted?.has(id) ?? true) found.push(id);
    page = await backlog.deadLetters(page.at(-1)?.id as number, PAGE);
  }
  await backlog.unpark(found);
  return found.length;
}
