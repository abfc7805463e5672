import type { Clock } from "../../model/clock.js";
import type { InboxCache, Inboxes } from "../../ports/inbox-cache.js";
import { MemoryInboxes, type MemoryLimits } from "./inboxes.js";

/** Inboxes in this process's memory. Each epoch's are freed when their last user lets go of them. */
export class MemoryCache implements InboxCache {
  readonly shared = false;

  constructor(
    private readonly limits: MemoryLimits,
    private readonly clock: Clock,
  ) {}

  async newMark(): Promise<string> {
    return "";
  }

  /** It cannot go back in time. */
  async holds(): Promise<boolean> {
    return true;
  }

  async check(): Promise<void> {}

  inboxes(): Inboxes {
    return new MemoryInboxes(this.limits, this.clock);
  }

  async close(): Promise<void> {}
}
