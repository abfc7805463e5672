// Keeps one account from taking a process for itself. Every call with a token is charged to its account in
// milliseconds of work: what a stopwatch measures, and fixed prices for what it cannot see. As an account's debt grows
// its calls are first timed, then paced, and at last refused.
// The processes of one server tell each other of work, and ask their parent for writes and streams.
import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import type { Requests } from "../../engine/features/operators/requests.js";
import type { Settings } from "../../settings/definitions.js";
import type { Group } from "../group.js";
import { AccountCalls } from "./account-calls.js";
import { DEBT_MS } from "./allowance.js";
import { Gossip } from "./gossip.js";
import { PRICES } from "./prices.js";
import { Refusals } from "./refusals.js";
import { TokenCall } from "./token-call.js";
import { WriteLimiter } from "./write-limiter.js";

const SWEEP_EVERY_MS = 2_000;

export type MeterSettings = Pick<Settings, "tokenWorkPerSecond" | "tokenWritesPerMinute">;

export class Meter {
  /** Those that have called lately, or owe something. */
  private readonly accounts = new Map<string, AccountCalls>();
  private readonly refusals: Refusals;
  private readonly writes: WriteLimiter;
  private readonly gossip: Gossip | undefined;
  private sweepAtMs = 0;

  constructor(
    private readonly settings: MeterSettings,
    private readonly limited: Requests["limited"],
    private readonly group?: Group,
  ) {
    this.refusals = new Refusals(limited);
    this.writes = new WriteLimiter(settings.tokenWritesPerMinute);
    this.gossip = group && new Gossip(group, (name) => this.accountOf(name, performance.now()));
  }

  /** Sets the request's `call`, and calls `proceed` when it is that call's turn. Or else it answers 429. */
  admit(name: string, reply: FastifyReply, proceed: () => void): void {
    const nowMs = performance.now();
    const call = new TokenCall(reply, this.accountOf(name, nowMs), this.refusals, proceed);
    reply.request.call = call;
    this.gossip?.watch(name);
    call.enter(nowMs);
  }

  /** Fails with `rate_limited` unless the account may make this many more writes: at once, unless it has to ask. */
  takeWrites(name: string, writes: number): Promise<void> | undefined {
    const charge = (): undefined => {
      const nowMs = performance.now();
      this.accountOf(name, nowMs).charge(writes * PRICES.write, nowMs);
    };
    const refuse = (error: unknown): never => {
      this.limited.writes++;
      throw error;
    };
    if (this.group) return this.group.takeWrites(name, writes).then(charge, refuse);
    try {
      this.writes.take(name, writes);
    } catch (error) {
      refuse(error);
    }
    return charge();
  }

  /** Opens a stream if the account has room for it in the whole server. The engine counts only its own process's. */
  async holdStream(name: string, open: () => Promise<() => void>): Promise<() => void> {
    if (!this.group) return open();
    const release = await this.group.takeStream(name);
    try {
      const close = await open();
      return () => {
        release();
        close();
      };
    } catch (error) {
      release();
      throw error;
    }
  }

  /**
   * Charges for work that outlasts its call, as a stream's catching up does, and resolves when that may go on. It is
   * slowed in good time, so that it does not by itself have the account's calls refused.
   */
  spend(name: string, workMs: number): Promise<void> | undefined {
    const nowMs = performance.now();
    const account = this.accountOf(name, nowMs);
    account.charge(workMs, nowMs);
    this.gossip?.watch(name);
    const restMs = Math.max(account.restMs(nowMs), account.debtMs(nowMs) - DEBT_MS.overdrawn / 2);
    return restMs > 0 ? sleep(restMs, undefined, { ref: false }) : undefined;
  }

  private accountOf(name: string, nowMs: number): AccountCalls {
    if (nowMs > this.sweepAtMs) this.sweep(nowMs);
    let account = this.accounts.get(name);
    if (!account) {
      account = new AccountCalls(this.settings.tokenWorkPerSecond / 1_000);
      this.accounts.set(name, account);
    }
    return account;
  }

  private sweep(nowMs: number): void {
    this.sweepAtMs = nowMs + SWEEP_EVERY_MS;
    for (const [name, account] of this.accounts) if (account.isSettled(nowMs)) this.accounts.delete(name);
  }
}
