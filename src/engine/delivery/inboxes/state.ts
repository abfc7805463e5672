import { type Change, type Epoch, isJob } from "../../../model/change.js";
import type { Inboxes } from "../../../ports/inbox-cache.js";
import { type View, viewCache } from "../../core/log/view.js";
import type { Router } from "../routing/router.js";
import type { Tail } from "./tail.js";

/** The inboxes of one epoch, and what they lack. A new epoch replaces this, and leaves the view's other caches alone. */
export interface DeliveryState {
  /** Both are undefined while a shared cache has no epoch. Reads then go to the store. */
  epoch: Epoch | undefined;
  inboxes: Inboxes | undefined;
  tail: Tail;
}

type Advance = (state: DeliveryState, change: Change, timeMs: number) => DeliveryState;

const trackerIn = viewCache(() => ({
  current: undefined as { state: DeliveryState; advance: Advance } | undefined,
  apply(change: Change, timeMs: number): void {
    if (this.current) this.current.state = this.current.advance(this.current.state, change, timeMs);
  },
}));

/** Keeps a new view's state up with the log. `other` is given the changes that are no jobs. */
export function trackDelivery(
  view: View,
  router: Router,
  state: DeliveryState,
  other: Advance = (same) => same,
): View {
  const advance: Advance = (state, change, timeMs) => {
    if (!isJob(change)) return other(state, change, timeMs);
    if (state.inboxes) state.tail.add(change, timeMs);
    if (change.kind === "post.created") for (const source of change.sources) router.sawPost(source, timeMs);
    return state;
  };
  trackerIn(view).current = { state, advance };
  return view;
}

/** Take it once for a piece of work. One that has been replaced is told of no more changes. */
export function deliveryIn(view: View): DeliveryState {
  return trackerIn(view).current?.state as DeliveryState;
}
