/** Wakes the loops that are waiting for something to do. */
export class Wakeup {
  /** Lets a loop notice a ring that came while it was busy. */
  rings = 0;
  private readonly sleepers = new Set<() => void>();

  ring(): void {
    this.rings++;
    for (const wake of this.sleepers) wake();
  }

  /** Resolves at the next ring, after `ms`, or when the signal aborts. It does not keep the process alive. */
  wait(ms: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve();
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", wake);
        this.sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, ms).unref();
      signal.addEventListener("abort", wake);
      this.sleepers.add(wake);
    });
  }
}
