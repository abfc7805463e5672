import type { AccountKey, Position } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { type PostId, TOP } from "../../../model/post-id.js";
import { MUTED } from "../../../model/relations.js";
import type { Inboxes } from "../../../ports/inbox-cache.js";
import type { PostRow } from "../../../ports/rows.js";
import type { Store } from "../../../ports/store.js";
import type { Candidates } from "../../core/lists/candidates.js";
import type { View } from "../../core/log/view.js";
import { Viewer } from "../../core/rules/viewer.js";
import type { Uses } from "../../core/services.js";
import { mergeTimeline } from "../../delivery/inboxes/merge.js";
import { deliveryIn } from "../../delivery/inboxes/state.js";

const ATTEMPTS = 4;
/** How many more ids than the caches gave are asked of the store, to leave room for new and missing ones. */
const SPARE_IDS = 64;

export interface Differences {
  relations: boolean;
  missing: PostRow[];
  unexpected: PostId[];
}

export function inboxesOf(view: View): Inboxes {
  const { inboxes } = deliveryIn(view);
  if (inboxes) return inboxes;
  throw new FanlineError(
    "unavailable",
    "The cache is not in use at the moment, so there is nothing to verify",
  );
}

/** An erased account's links are purged in the background, and count for nothing meanwhile. */
function sameRelations({ erased }: View, cached: Uint32Array, stored: Uint32Array): boolean {
  const living = (relations: Uint32Array): string =>
    relations.filter((each) => !erased.has(each % MUTED)).join();
  return living(cached) === living(stored);
}

/**
 * The store is asked after the caches, so it may be ahead: a post counts as missing only if it was there by `position`.
 * The caches may hold posts that are deleted, muted or no longer followed, as each read checks; but not ids of no post.
 */
async function comparePosts(
  store: Store,
  sources: Uint32Array,
  cached: Candidates,
  position: Position,
): Promise<Omit<Differences, "relations">> {
  const { ids, size } = await store.posts.newest(sources, TOP, cached.ids.length + SPARE_IDS);
  const [inCaches, inStore] = [new Set(cached.ids), new Set(ids.subarray(0, size))];
  const lacking = [...inStore].filter((id) => id >= cached.floor && !inCaches.has(id));
  const extra = cached.ids.filter((id) => !inStore.has(id));
  const doubted = [...lacking, ...extra];
  const rows = new Map(
    (doubted.length > 0 ? await store.posts.byId(doubted) : []).map((row) => [row.id, row]),
  );
  return {
    // An imported post has no arrival.
    missing: lacking
      .flatMap((id) => rows.get(id) ?? [])
      .filter((row) => (row.arrival || row.changed) <= position),
    unexpected: extra.filter((id) => !rows.has(id)),
  };
}

/**
 * Compares what a read would take from the caches with the store. It follows the steps of a read, but never builds an
 * inbox. Undefined if the reader has no state that a read would trust.
 */
export async function compareTimeline(
  { store, settings, log }: Uses<"store" | "settings" | "log">,
  reader: AccountKey,
): Promise<Differences | undefined> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const { view } = log;
    const cohort = view.linger.enter();
    try {
      const delivery = deliveryIn(view);
      const state = await inboxesOf(view).read(reader, Infinity, true);
      if (!state) return undefined;
      // Read between the state and the look, so if the two differ because of a write, the view knows of that write.
      const { sources: relations } = await store.accounts.sources(reader);
      if ((await log.catchUp()) !== view || deliveryIn(view) !== delivery) continue;
      const { position } = view;
      if (view.erased.has(reader) || state.builtAt > position) return undefined;
      const sources = new Viewer(reader, state.sources, view.erased)
        .sources()
        .filter((key) => !view.erased.has(key));
      const cached = await mergeTimeline(
        view,
        delivery.tail,
        reader,
        state,
        sources,
        TOP,
        settings.inboxSize,
      );
      if (!cached) return undefined;
      const differ = !sameRelations(view, state.sources, relations);
      return { relations: differ, ...(await comparePosts(store, sources, cached, position)) };
    } finally {
      view.linger.leave(cohort);
    }
  }
  throw new FanlineError("unavailable", "The cache keeps starting afresh; try again shortly");
}
