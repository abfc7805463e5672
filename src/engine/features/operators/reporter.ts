import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { ProcessStatus } from "../../../model/status.js";
import type { Background } from "../../core/background.js";
import type { Uses } from "../../core/services.js";
import type { Delivery } from "../../delivery/delivery.js";
import type { Policy } from "../../delivery/routing/policy.js";
import { Rate } from "../../delivery/routing/rate.js";
import type { PostingSource } from "../../delivery/routing/router.js";
import type { Requests } from "./requests.js";

const REPORT_EVERY_MS = 2_000;
const RENEW_MS = 9_000;
const LAPSE_MS = 15_000;
export const HEAVIEST = 10;
/** Ranking walks every source that has posted lately, so after each it rests this many times as long as it took. */
const RANKING_REST = 300;

export interface Report {
  process: ProcessStatus;
  /** The stored threshold that `policy` was made under. */
  override?: number;
  /** JSON turns an infinite rate into null. */
  policy: Omit<Policy, "breakEvenRate"> & { breakEvenRate: number | null };
  heaviest: PostingSource[];
}

/** Tells the other processes about this one, through the store, and hears about them. */
export class Reporter {
  private readonly id = randomUUID().slice(0, 8);
  private readonly startedMs: number;
  private announced: { role: ProcessStatus["role"]; streams: { count: number } } | undefined;
  private readonly reads = { rate: new Rate(), counted: 0 };
  private ranking = { heaviest: [] as PostingSource[], untilMs: 0 };
  private sent: { gist: string; atMs: number } | undefined;

  constructor(
    private readonly services: Uses<"store" | "counters" | "clock" | "log"> & { delivery: Delivery },
    private readonly requests: Requests,
  ) {
    this.startedMs = services.clock();
  }

  /** False for a passing command, which is no part of the deployment. */
  get listed(): boolean {
    return this.announced !== undefined;
  }

  announce(role: ProcessStatus["role"], streams: { count: number }, background: Background): void {
    if (this.announced) return;
    this.announced = { role, streams };
    // A script that is over within a moment writes nothing.
    let first = role === "library";
    const step = async (): Promise<false> => {
      if (!first) await this.exchange();
      first = false;
      return false;
    };
    background.run({ name: "reporting status", restMs: REPORT_EVERY_MS, step });
    // If the store is away, the report lapses by itself.
    background.onStop(async () => {
      if (this.sent) await this.services.store.monitoring.withdraw(this.id).catch(() => {});
    });
  }

  own(): Report {
    const { counters, delivery, clock, log } = this.services;
    const [nowMs, override] = [clock(), log.view.threshold];
    const policy = delivery.router.policy(override);
    const reads = counters.inboxHits + counters.rebuilds;
    this.reads.rate.add(reads - this.reads.counted, nowMs);
    this.reads.counted = reads;
    return {
      process: {
        id: this.id,
        host: hostname(),
        pid: process.pid,
        role: this.announced?.role ?? "library",
        fansOut: delivery.fansOut,
        startedAt: new Date(this.startedMs).toISOString(),
        reportedAt: new Date(nowMs).toISOString(),
        effectiveThreshold: policy.effectiveThreshold,
        readsPerMinute: Math.round(this.reads.rate.perMinute(nowMs)),
        openStreams: this.announced?.streams.count ?? 0,
        activity: { ...structuredClone(counters), latency: this.requests.latency() },
      },
      override,
      policy,
      heaviest: this.heaviest(),
    };
  }

  async peers(): Promise<Report[]> {
    const bodies = await this.services.store.monitoring.reports();
    return bodies.map((body) => JSON.parse(body) as Report).filter(({ process }) => process.id !== this.id);
  }

  private heaviest(): PostingSource[] {
    const startMs = performance.now();
    if (startMs < this.ranking.untilMs) return this.ranking.heaviest;
    const heaviest = this.services.delivery.router.heaviest(HEAVIEST);
    // A list below the limit means that few sources have posted, so ranking was cheap and needs no rest.
    const restMs = heaviest.length < HEAVIEST ? 0 : (performance.now() - startMs) * RANKING_REST;
    this.ranking = { heaviest, untilMs: startMs + restMs };
    return heaviest;
  }

  private async exchange(): Promise<void> {
    const { store, delivery } = this.services;
    const report = this.own();
    const { activity, effectiveThreshold, openStreams } = report.process;
    const gist = JSON.stringify([activity, effectiveThreshold, openStreams, report.override]);
    const atMs = performance.now();
    if (gist !== this.sent?.gist || atMs - this.sent.atMs >= RENEW_MS) {
      await store.monitoring.report(this.id, JSON.stringify(report), LAPSE_MS);
      this.sent = { gist, atMs };
    }
    await delivery.hearPeers?.(async () =>
      (await this.peers()).reduce((sum, { process }) => sum + process.readsPerMinute, 0),
    );
  }
}
