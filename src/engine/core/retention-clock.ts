import type { Clock } from "../../model/clock.js";
import { LIMITS } from "../../model/limits.js";
import type { Logger } from "../../ports/logger.js";

const DOUBT_MS = 24 * 3_600_000;

/**
 * The time by which old things are deleted. It follows a jump ahead only once that has lasted a day. `startMs` is the
 * time by another clock, which shows a jump that came before this process did.
 */
export function retentionClock(wall: Clock, steady: Clock, logger: Logger, startMs: number = wall()): Clock {
  let believedOffsetMs = startMs - steady();
  let doubtedAtMs: number | undefined;
  return () => {
    const [nowMs, steadyMs] = [wall(), steady()];
    const aheadMs = Math.round(nowMs - steadyMs - believedOffsetMs);
    if (aheadMs > LIMITS.clockSkewMs) {
      if (doubtedAtMs === undefined)
        logger.warn({ aheadMs }, "the clock jumped ahead; retention ignores that for a day");
      doubtedAtMs ??= steadyMs;
      if (steadyMs - doubtedAtMs < DOUBT_MS) return nowMs - aheadMs;
    }
    doubtedAtMs = undefined;
    believedOffsetMs = nowMs - steadyMs;
    return nowMs;
  };
}
