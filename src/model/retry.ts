/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS: number = 2 ** 31 - 1;

/** Doubles from attempt 0, with jitter so that processes do not retry in step. */
export function backoffMs(attempt: number, firstMs = 50, longestMs = 2_000): number {
  return Math.min(longestMs, firstMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** Waits, and resolves early when the signal aborts. Browsers load it too, so it cannot use Node's timers. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    const timer = setTimeout(finish, ms);
    signal?.addEventListener("abort", finish);
  });
}
