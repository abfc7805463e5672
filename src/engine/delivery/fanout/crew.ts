import { randomUUID } from "node:crypto";
import type { Leases, Share } from "../../../ports/coordination.js";

const PREFIX = "worker:";
const LEASE_MS = 4_000;

export const RENEW_MS = 1_000;

/** The live workers, and this one's share of the jobs. Views may differ for a moment, as a job done twice is harmless. */
export class Crew {
  share: Share = { index: 0, of: 1 };
  private readonly name = PREFIX + randomUUID();

  constructor(private readonly leases: Leases) {}

  async heartbeat(): Promise<false> {
    await this.leases.hold(this.name, this.name, LEASE_MS, 0);
    const known = await this.leases.list(PREFIX);
    const live = known.filter(({ name, held }) => held || name === this.name).map(({ name }) => name);
    this.share = { index: Math.max(0, live.indexOf(this.name)), of: Math.max(1, live.length) };
    for (const { name } of known) if (!live.includes(name)) await this.leases.remove(name);
    return false;
  }

  /** If the store is away, the lease lapses by itself. */
  leave(): Promise<void> {
    return this.leases.remove(this.name).catch(() => {});
  }
}
