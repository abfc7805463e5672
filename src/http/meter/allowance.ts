/**
 * What an account may owe, as the time that its allowance takes to pay that off. So each scales with the setting: by
 * default, a second here is 100 ms of work.
 */
export const DEBT_MS = {
  /** From here its calls are timed. Below, even all the time that they were in progress is within its allowance. */
  timed: 1_000,
  /** From here its calls run one at a time, with rests. */
  heavy: 1_500,
  /** From here its calls are refused. */
  overdrawn: 7_000,
} as const;

/** A heavy account works at no more than this many times its allowance, so that most of the time is the others'. */
const HEAVY_PACE = 2;

/** Less debt than this is not worth telling other processes of, so most accounts are never mentioned. */
const WORTH_TELLING_MS = 50;

/** What an account was charged, and how long its calls were in progress. */
export type Spending = [workMs: number, tookMs: number];

/** The work that one account has had done lately. Each method is given the time, from `performance.now()`. */
export class Allowance {
  private paidAtMs = 0;
  /** As `paidAtMs`, had it been charged all the time that its calls were in progress. */
  private presumedPaidAtMs = 0;
  private restedAtMs = 0;
  private untoldWorkMs = 0;
  private untoldTookMs = 0;

  /** `share` is the milliseconds of work that it is allowed in each millisecond. */
  constructor(private readonly share: number) {}

  charge(workMs: number, nowMs: number): void {
    this.untoldWorkMs += workMs;
    this.owe(workMs, nowMs);
  }

  /** A call that took long may only have waited. So this costs nothing, and only has the next calls timed. */
  suspect(tookMs: number, nowMs: number): void {
    this.untoldTookMs += tookMs;
    this.presume(tookMs, nowMs);
  }

  /** Takes what it has spent here that the server's other processes have yet to hear of, if that is much. */
  tell(): Spending | undefined {
    const { untoldWorkMs, untoldTookMs } = this;
    if (Math.max(untoldWorkMs, untoldTookMs) / this.share < WORTH_TELLING_MS) return undefined;
    this.untoldWorkMs = this.untoldTookMs = 0;
    return [untoldWorkMs, untoldTookMs];
  }

  hear([workMs, tookMs]: Spending, nowMs: number): void {
    this.owe(workMs, nowMs);
    this.presume(tookMs, nowMs);
  }

  debtMs(nowMs: number): number {
    return Math.max(0, this.paidAtMs - nowMs);
  }

  needsTiming(nowMs: number): boolean {
    return Math.max(this.paidAtMs, this.presumedPaidAtMs) - nowMs > DEBT_MS.timed;
  }

  isHeavy(nowMs: number): boolean {
    return this.paidAtMs - nowMs > DEBT_MS.heavy;
  }

  isOverdrawn(nowMs: number): boolean {
    return this.paidAtMs - nowMs > DEBT_MS.overdrawn;
  }

  /** Whether it is as good as new. */
  isSettled(nowMs: number): boolean {
    return Math.max(this.paidAtMs, this.presumedPaidAtMs) <= nowMs;
  }

  /** How long its work should wait. Less than a timer can measure is left to add up. */
  restMs(nowMs: number): number {
    return Math.max(0, Math.floor(this.restedAtMs - nowMs));
  }

  retryAfterSeconds(nowMs: number): number {
    return Math.max(1, Math.ceil((this.debtMs(nowMs) - DEBT_MS.overdrawn) / 1_000));
  }

  private owe(workMs: number, nowMs: number): void {
    const costMs = workMs / this.share;
    this.paidAtMs = Math.max(this.paidAtMs, nowMs) + costMs;
    if (this.isHeavy(nowMs))
      this.restedAtMs = Math.max(this.restedAtMs, nowMs - workMs) + costMs / HEAVY_PACE;
  }

  private presume(tookMs: number, nowMs: number): void {
    const paidAtMs = Math.max(this.presumedPaidAtMs, nowMs) + tookMs / this.share;
    this.presumedPaidAtMs = Math.min(paidAtMs, nowMs + DEBT_MS.overdrawn);
  }
}
