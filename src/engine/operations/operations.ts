import type { Background } from "../background.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import { pinOperation, thresholdOperation } from "../routing/overrides.js";
import type { Readers } from "../timeline/readers.js";
import type { Committer } from "../write/committer.js";

/** What an operator sees and sets. */
export class Operations {
  constructor(
    readonly context: Context,
    readonly log: LogFollower,
    readonly readers: Readers,
    private readonly committer: Committer,
    readonly background: Background,
  ) {}

  async pin(account: unknown, route: unknown): Promise<void> {
    await this.committer.commit(pinOperation(account, route));
  }

  async setThreshold(threshold: unknown): Promise<void> {
    await this.committer.commit(thresholdOperation(threshold));
  }
}
