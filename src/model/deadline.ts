/** Stops waiting for the work when the signal aborts. The work's own failure after that is ignored. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/**
 * Rejects when time is up or `outer` aborts, whether or not the work heeds the signal that it is given.
 * `AbortSignal.any` would leave a trace of each call on a long-lived `outer`.
 */
export async function within<Result>(
  timeoutMs: number,
  work: (signal: AbortSignal) => Promise<Result>,
  outer?: AbortSignal,
): Promise<Result> {
  outer?.throwIfAborted();
  const inner = new AbortController();
  const timer = setTimeout(() => inner.abort(new Error(`No answer in ${timeoutMs} ms.`)), timeoutMs);
  const abort = (): void => inner.abort(outer?.reason);
  outer?.addEventListener("abort", abort);
  try {
    return await abortable(work(inner.signal), inner.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", abort);
  }
}
