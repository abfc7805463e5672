import { randomUUID } from "node:crypto";
import type { Commit } from "../../ports/store.js";
import { Background } from "../background.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";

const LEASE_MS = 5_000;
const RENEW_MS = 1_500;
const POLL_MS = 50;
const COMMITS_PER_PASS = 128;
/** Before every commit, so reading from here cannot have missed one. */
export const OLDEST = -1;

/** `lost` says that commits before these were trimmed unread. Rejecting has the same commits come again. */
export type CommitHandler = (commits: Commit[], lost: boolean) => Promise<void>;

/**
 * Reads the log in order under a name, at least once, with its place kept in the store. Any number of processes may
 * run one name: a lease lets one read at a time, and another takes over when that one stops.
 */
export class LogConsumer {
  private readonly holder = randomUUID();
  private readonly background: Background;
  /** The log's mark when there was last nothing left to read. */
  private drainedAt: unknown;
  private retryAtMs = 0;

  constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
    private readonly name: string,
    private readonly start: number,
    private readonly handle: CommitHandler,
  ) {
    this.background = new Background(context.logger);
    this.background.run({ name, restMs: POLL_MS, step: () => this.step() });
  }

  async stop(): Promise<void> {
    await this.background.stop();
    // If the store is away, the lease lapses by itself.
    await this.context.store.leases.release(this.name, this.holder).catch(() => {});
  }

  /** Undefined while another process has the lease. */
  hold(): Promise<number | undefined> {
    return this.context.store.leases.hold(this.name, this.holder, LEASE_MS, this.start);
  }

  private async step(): Promise<boolean> {
    const { log, leases } = this.context.store;
    const { mark } = this.log.view;
    if (mark === this.drainedAt || performance.now() < this.retryAtMs) return false;
    const position = await this.hold();
    if (position === undefined) {
      this.retryAtMs = performance.now() + RENEW_MS;
      return false;
    }
    // The last commit read comes again if it is still kept, which shows that none after it has gone.
    const kept = await log.since(Math.max(OLDEST, position - 1), COMMITS_PER_PASS);
    const commits = kept.filter((commit) => commit.position > position);
    const last = commits.at(-1);
    if (last) {
      // So does a first change that comes straight after it.
      const unbroken = commits.length < kept.length || commits[0]?.changes[0]?.position === position + 1;
      const renewing = setInterval(() => void this.hold().catch(() => {}), RENEW_MS);
      await this.handle(commits, position !== OLDEST && !unbroken).finally(() => clearInterval(renewing));
      await leases.advance(this.name, this.holder, last.position);
    }
    if (kept.length < COMMITS_PER_PASS) this.drainedAt = mark;
    return kept.length === COMMITS_PER_PASS;
  }
}
