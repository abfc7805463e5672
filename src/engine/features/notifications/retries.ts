const [SECOND, MINUTE, HOUR] = [1_000, 60_000, 3_600_000];

export const LONGEST_WAIT_MS: number = 24 * HOUR;
/** Long enough for the whole schedule. */
export const WEBHOOK_LIFE_MS: number = 80 * HOUR;

/** The schedule that Standard Webhooks suggests, with one more early try for a receiver that was only restarting. */
const WAITS_MS = [
  5 * SECOND,
  MINUTE,
  5 * MINUTE,
  30 * MINUTE,
  2 * HOUR,
  5 * HOUR,
  10 * HOUR,
  14 * HOUR,
  20 * HOUR,
];
/** Each wait is cut by up to this much, so that messages which failed together do not return together. */
const JITTER = 0.2;

/** How long a message waits after this many failed attempts. */
export function retryWaitMs(attempts: number): number {
  return Math.round((WAITS_MS[attempts - 1] ?? LONGEST_WAIT_MS) * (1 - JITTER * Math.random()));
}

/** What `Retry-After` asks for, if anything. A date is measured by the receiver's own clock, where it gives that. */
export function askedWaitMs(headers: Headers, nowMs: number): number | undefined {
  const asked = headers.get("retry-after") ?? "";
  const waitMs = /^\d+(\.\d+)?$/.test(asked)
    ? Math.ceil(Number(asked) * SECOND)
    : Date.parse(/^[A-Z]/.test(asked) ? asked : "") - (Date.parse(headers.get("date") ?? "") || nowMs);
  return waitMs > 0 ? Math.min(waitMs, LONGEST_WAIT_MS) : undefined;
}
