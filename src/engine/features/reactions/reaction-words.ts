// A kind of reaction is free text, so it is a way to write on somebody's post. Counts are totals, but a kind is shown
// only while somebody gives it who has no block with the post's author, and none with the viewer.
import type { AccountKey } from "../../../model/change.js";
import type { Utf8 } from "../../../model/utf8.js";
import { type Tally, tallyJson } from "../../core/caches/account-caches.js";
import type { Facts } from "../../core/reads/facts.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Viewer } from "../../core/rules/viewer.js";
import { reactorsKey } from "./reactor-caches.js";

/** How many of a kind's givers are looked at first, and by how much that grows while all of them are blocked. */
const SAMPLE = 8;

/** The fields that the tally adds to a post, for this viewer. */
export function tallyShown(
  { view: { rows } }: Reading,
  viewer: Viewer,
  author: AccountKey,
  tally: Tally,
  facts: Facts,
): Utf8 {
  const blocking = tally.reactions.length > 0 ? facts.get(rows.blocking, author) : undefined;
  if (!blocking) return tally.json;
  const { blockCount } = viewer;
  if (!blocking.any && blockCount === 0) return tally.json;

  const reactions = tally.reactions.filter(([kind, count]) => {
    if (!blocking.any && count > blockCount) return true;
    for (let limit = SAMPLE; ; limit *= SAMPLE) {
      const key = reactorsKey([tally.serial, blocking.serial], [tally.post, author, kind, limit]);
      const givers = facts.get(rows.reactors, key) ?? [];
      if (givers.some((giver) => !viewer.blocks(giver))) return true;
      if (givers.length < limit) return false;
    }
  });
  return reactions.length === tally.reactions.length ? tally.json : tallyJson({ ...tally, reactions });
}
