import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { ReaderState } from "../../../ports/inbox-cache.js";
import { indexesIn } from "../../core/caches/source-indexes.js";
import { Candidates } from "../../core/lists/candidates.js";
import type { View } from "../../core/log/view.js";
import type { Tail } from "./tail.js";

/** More than this many index loads would cost more than asking the store for the page. */
const LOADS_PER_MERGE = 32;

interface Merged {
  candidates: Candidates;
  /** Pulled sources that can reach the page, and whose indexes are not in memory; newest first. */
  missing: { source: AccountKey; head: PostId }[];
}

/** Synchronous, so that it sees the tail at one instant. */
function mergeNow(
  view: View,
  tail: Tail,
  state: ReaderState,
  sources: Uint32Array,
  below: PostId,
  count: number,
): Merged {
  const candidates = new Candidates(below, count, state.inbox);
  const missing: Merged["missing"] = [];
  const { builtAt } = state;
  for (let at = 0; at < sources.length; at++) {
    const source = sources[at] as AccountKey;
    const waiting = tail.waitingFrom(source);
    if (waiting) for (const id of waiting) candidates.offer(id);
    const head = tail.pulled.since(source, builtAt)?.head;
    if (head === undefined || head < candidates.floor) continue;
    const index = indexesIn(view).get(source);
    if (index) candidates.merge(index);
    else missing.push({ source, head });
  }
  if (missing.length === 0) return { candidates, missing };
  const reaching = missing.filter(({ head }) => head >= candidates.floor);
  return { candidates, missing: reaching.sort((a, b) => (a.head < b.head ? 1 : -1)) };
}

/** The reader's inbox, with the posts that are waiting to be pushed and those that were left pulled. */
export function mergeTimeline(
  view: View,
  tail: Tail,
  reader: AccountKey,
  state: ReaderState,
  sources: Uint32Array,
  below: PostId,
  count: number,
): Candidates | undefined | Promise<Candidates | undefined> {
  if (!tail.trusts(reader, state)) return undefined;
  const first = mergeNow(view, tail, state, sources, below, count);
  if (first.missing.length === 0) return first.candidates;
  const loads = first.missing.slice(0, LOADS_PER_MERGE).map(({ source }) => indexesIn(view).load(source));
  return Promise.all(loads).then(() => {
    if (!tail.trusts(reader, state)) return undefined;
    const { candidates, missing } = mergeNow(view, tail, state, sources, below, count);
    if (missing[0]) candidates.raiseFloor(missing[0].head + 1n);
    return candidates;
  });
}
