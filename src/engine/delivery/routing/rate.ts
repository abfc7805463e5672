const MINUTE_MS = 60_000;

/** A count that fades over about a minute, and so settles at the number of events a minute. */
export class Rate {
  private count = 0;
  private atMs = 0;

  add(events: number, nowMs: number): void {
    this.count = this.perMinute(nowMs) + events;
    this.atMs = nowMs;
  }

  perMinute(nowMs: number): number {
    return this.count * Math.exp(-Math.abs(nowMs - this.atMs) / MINUTE_MS);
  }
}
