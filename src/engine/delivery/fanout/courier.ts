import { setImmediate } from "node:timers/promises";
import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { Counts } from "../../../model/status.js";
import type { Pass, Push } from "../../../ports/inbox-cache.js";
import type { View } from "../../core/log/view.js";
import { FOLLOWER_BATCH, followersIn } from "./follower-lists.js";

/** Ids written, or their like in other work, between two turns of the event loop. */
export const STRIDE: number = 2 * FOLLOWER_BATCH;
/** Going to one more source costs about as much as this many writes. */
const SOURCE_COST = 20;
/** A burst may take longer strides than that, so that it does not cost a call for every few readers. */
const FEWEST_READERS = 50;

/** Gathers deliveries into bounded pushes, and lets other work run after each. */
export class Courier {
  private deliveries: Push[] = [];
  private load = 0;
  /** The next push is made ready while the cache works on this one. */
  private inFlight: Promise<void> | undefined;

  constructor(
    private readonly counters: Counts,
    private readonly inboxes: Pass,
    private readonly signal: AbortSignal,
  ) {}

  /** To the source's own inbox, and its followers'. `followers` is how many it had when the last post was written. */
  async sendFrom(view: View, source: AccountKey, followers: number, ids: readonly PostId[]): Promise<void> {
    // An inbox that is opened from now on gets these posts from the store.
    if (ids.length === 0 || this.inboxes.empty) return;
    await this.send(Uint32Array.of(source), ids);
    if (followers > 0)
      for await (const readers of followersIn(view).walk(source)) await this.send(readers, ids);
  }

  private async send(readers: Uint32Array, ids: readonly PostId[]): Promise<void> {
    const step = Math.max(FEWEST_READERS, Math.floor(STRIDE / ids.length));
    for (let at = 0; at < readers.length; at += step) {
      const part = readers.subarray(at, at + step);
      this.deliveries.push({ readers: part, ids });
      this.counters.inboxesTried += part.length;
      this.load += SOURCE_COST + part.length * ids.length;
      if (this.load >= STRIDE) await this.flush();
    }
  }

  /** Resolves once all that was sent has been written. */
  async finish(): Promise<void> {
    await this.flush();
    await this.inFlight;
  }

  private async flush(): Promise<void> {
    const { deliveries, inFlight } = this;
    this.deliveries = [];
    this.load = 0;
    this.signal.throwIfAborted();
    if (deliveries.length > 0) {
      this.inFlight = this.inboxes.push(deliveries).then((written) => {
        this.counters.inboxWrites += written;
      });
      // It is awaited later, unless an earlier failure ends the pass first.
      this.inFlight.catch(() => {});
    }
    await inFlight;
    await setImmediate();
  }
}
