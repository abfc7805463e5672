import type { Scrape } from "../metrics/scrape.js";
import type { Grapevine } from "./meter/gossip.js";

/** How one of several processes behind a port reaches the rest, so that they act as one server. */
export interface Group extends Grapevine {
  /** Rejects with `rate_limited`, and takes nothing, unless there is room for all the writes. */
  takeWrites(account: string, writes: number): Promise<void>;
  /** Rejects with `rate_limited`, or gives the function that frees the stream's place. */
  takeStream(account: string): Promise<() => void>;
  /** The metrics of them all. */
  scrape(): Promise<Scrape>;
}
