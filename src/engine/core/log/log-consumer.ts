import { randomUUID } from "node:crypto";
import type { Position } from "../../../model/change.js";
import type { Commit } from "../../../ports/store.js";
import { Background } from "../background.js";
import type { Parts } from "../parts.js";
import type { LogFollower } from "./log-follower.js";
import type { View } from "./view.js";

const LEASE_MS = 5_000;
const RENEW_MS = 1_500;
const POLL_MS = 50;
const COMMITS_PER_PASS = 128;
/** A start position before every commit. A consumer that starts here is never told that it has lost any. */
export const OLDEST = -1;

/**
 * What became of a pass. A handler that gives none of these has its place stored at once.
 * - `ignored`: nothing concerned it, so the place can be stored later.
 * - `stored`: it moved the place itself, along with its work.
 * - `deposed`: it found that another holder has the lease.
 */
export type Handled = "ignored" | "stored" | "deposed" | undefined;

/** `lost` means that earlier commits were trimmed before being read. If it rejects, it gets the same commits again. */
export type CommitHandler = (
  commits: Commit[],
  lost: boolean,
  holder: string,
) => Promise<Handled> | Promise<void>;

/** The place, as the lease's holder knows it. It is good for one view, since a restore replaces the view. */
interface Held {
  view: View;
  position: Position;
  /** The position saved in the store. It trails `position` only by commits that the handler ignored. */
  stored: number;
  renewAtMs: number;
}

/**
 * Reads the log in order under a name, at least once, with its place kept in the store. Any number of processes may
 * run one name: a lease lets one read at a time, and another takes over when that one stops.
 */
export class LogConsumer {
  private readonly holder = randomUUID();
  private readonly background: Background;
  private place: Held | undefined;
  /** The log's mark when there was last nothing left to read. */
  private drainedAt: unknown;
  private retryAtMs = 0;
  private renewal: Promise<unknown> | undefined;

  constructor(
    private readonly parts: Pick<Parts, "store" | "logger"> & { log: LogFollower },
    private readonly name: string,
    private readonly start: number,
    private readonly handle: CommitHandler,
  ) {
    this.background = new Background(parts.logger);
    this.background.run({ name, restMs: POLL_MS, step: () => this.step() });
  }

  async stop(): Promise<void> {
    await this.background.stop();
    // If the store is away, the lease lapses by itself.
    await this.storeIgnored()
      .then(() => this.parts.store.leases.release(this.name, this.holder))
      .catch(() => {});
  }

  /** Undefined while another process has the lease. */
  hold(): Promise<number | undefined> {
    return this.parts.store.leases.hold(this.name, this.holder, LEASE_MS, this.start);
  }

  /** One at a time: a handler may have the lease's row locked, and each renewal that waits takes a connection. */
  private renew(): void {
    this.renewal ??= this.hold()
      .catch(() => {})
      .finally(() => {
        this.renewal = undefined;
      });
  }

  private async step(): Promise<boolean> {
    if (this.place && performance.now() >= this.place.renewAtMs) await this.storeIgnored();
    const { mark } = this.parts.log.view;
    if (mark === this.drainedAt || performance.now() < this.retryAtMs) return false;
    const place = await this.heldPlace();
    if (!place) {
      this.retryAtMs = performance.now() + RENEW_MS;
      return false;
    }
    const { position } = place;
    const { commits, lost } = await this.parts.store.log.since(position, COMMITS_PER_PASS);
    const last = commits.at(-1);
    if (last) {
      const renewing = setInterval(() => this.renew(), RENEW_MS);
      const handling: Promise<unknown> = this.handle(commits, lost && position !== OLDEST, this.holder);
      const handled = await handling.finally(() => clearInterval(renewing));
      if (handled === "deposed") this.place = undefined;
      else if (handled === "stored") place.stored = last.position;
      else if (handled !== "ignored") await this.store(place, last.position);
      place.position = last.position;
    }
    const more = commits.length === COMMITS_PER_PASS;
    if (!more && this.place) this.drainedAt = mark;
    return more;
  }

  /** Asks the store only when the lease is due for renewal: each asking is a commit that waits for the disk. */
  private async heldPlace(): Promise<Held | undefined> {
    const [{ view }, nowMs] = [this.parts.log, performance.now()];
    if (this.place?.view === view && nowMs < this.place.renewAtMs) return this.place;
    this.place = undefined;
    const stored = await this.hold();
    if (stored !== undefined) this.place = { view, position: stored, stored, renewAtMs: nowMs + RENEW_MS };
    return this.place;
  }

  private async storeIgnored(): Promise<void> {
    const { place } = this;
    if (!place || place.position === place.stored) return;
    if ((await this.parts.log.catchUp()) === place.view) await this.store(place, place.position);
    else this.place = undefined;
  }

  private async store(place: Held, position: Position): Promise<void> {
    if (await this.parts.store.leases.advance(this.name, this.holder, position)) place.stored = position;
    else this.place = undefined;
  }
}
