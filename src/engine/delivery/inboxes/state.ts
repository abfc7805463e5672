import { type Change, type Epoch, isJob } from "../../../model/change.js";
import type { Inboxes } from "../../../ports/inbox-cache.js";
import { type View, type ViewCache, viewCache } from "../../core/log/view.js";
import type { Router } from "../routing/router.js";
import type { Tail } from "./tail.js";

/** The inboxes of one epoch, and what they lack. A new epoch replaces this, and leaves the view's other caches alone. */
export interface DeliveryState {
  /** Both are undefined while a shared cache has no epoch. Reads then go to the store. */
  epoch: Epoch | undefined;
  inboxes: Inboxes | undefined;
  tail: Tail;
}

type Advance = (state: DeliveryState, change: Change) => DeliveryState;

const trackerIn = viewCache<ViewCache & { state?: DeliveryState }>(() => ({}));

/** Keeps a new view's state up with the log. `other` is given the changes that are no jobs. */
export function trackDelivery(view: View, router: Router, state: DeliveryState, other?: Advance): View {
  const tracker = Object.assign(trackerIn(view), { state });
  tracker.apply = (change, timeMs) => {
    if (!isJob(change)) tracker.state = other?.(tracker.state, change) ?? tracker.state;
    else if (tracker.state.inboxes) tracker.state.tail.add(change, timeMs);
    if (change.kind === "post.created") for (const source of change.sources) router.sawPost(source, timeMs);
  };
  return view;
}

/** Take it once for a piece of work. One that has been replaced is told of no more changes. */
export function deliveryIn(view: View): DeliveryState {
  return trackerIn(view).state as DeliveryState;
}
