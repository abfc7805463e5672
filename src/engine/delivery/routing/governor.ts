/** Lowering waits this long to see the effect of the last step. */
const LOWER_EVERY_MS = 250;
const RAISE_EVERY_MS = 1_000;
const SHORTEST_HOLD_MS = 5_000;
const LONGEST_HOLD_MS = 120_000;
/** Each step is a factor of four. This many take any threshold in use down to nothing. */
const LOWEST_STEP = 12;

/**
 * Lowers the threshold quickly while fan-out lags past its objective, and raises it slowly once the lag has stayed
 * well under. If raising brings the lag back, the next wait is twice as long, so a lasting overload does not flap.
 */
export class Governor {
  private steps = 0;
  private movedMs = -Infinity;
  private raisedMs = -Infinity;
  private troubledMs = -Infinity;
  private holdMs = SHORTEST_HOLD_MS;

  constructor(private readonly objectiveMs: number) {}

  apply(threshold: number): number {
    return this.steps === LOWEST_STEP ? 0 : Math.floor(threshold / 4 ** this.steps);
  }

  /** `nowMs` is from a clock that never goes back. */
  observe(lagMs: number, threshold: number, nowMs: number): void {
    if (lagMs > this.objectiveMs / 2) this.troubledMs = nowMs;
    if (lagMs > this.objectiveMs) this.lower(threshold, nowMs);
    else if (
      this.steps > 0 &&
      nowMs - this.troubledMs >= this.holdMs &&
      nowMs - this.movedMs >= RAISE_EVERY_MS
    ) {
      this.steps--;
      this.movedMs = this.raisedMs = nowMs;
    }
  }

  private lower(threshold: number, nowMs: number): void {
    if (this.apply(threshold) === 0 || nowMs - this.movedMs < LOWER_EVERY_MS) return;
    if (this.raisedMs === this.movedMs) {
      const relapsed = nowMs - this.raisedMs < 2 * this.holdMs;
      this.holdMs = relapsed ? Math.min(LONGEST_HOLD_MS, this.holdMs * 2) : SHORTEST_HOLD_MS;
    }
    this.steps++;
    this.movedMs = nowMs;
  }
}
