import { CONNECT_TIMEOUT_MS } from "./settings.js";

interface Waiter {
  admit(): void;
  refuse(error: unknown): void;
}

/**
 * The callers who wait for one of a pool's connections, in order. A long line that moves is only slow, so a caller
 * gives up only once no statement has been answered for a while. `pg`'s own line gives each caller a fixed time.
 */
export class Line {
  readonly #waiters = new Set<Waiter>();
  #movedAtMs = 0;

  constructor(
    private free: number,
    private readonly stalled: () => Error,
  ) {}

  /** It is a promise only if the caller has to wait. */
  enter(): Promise<void> | undefined {
    if (this.free === 0) return new Promise((resolve, reject) => this.#wait(resolve, reject));
    this.free--;
    return undefined;
  }

  /** `answered` is whether the server was seen to work. */
  leave(answered: boolean): void {
    if (answered) this.#movedAtMs = performance.now();
    const [next] = this.#waiters;
    if (next) next.admit();
    else this.free++;
  }

  refuseAll(error: unknown): void {
    for (const waiter of this.#waiters) waiter.refuse(error);
  }

  #wait(resolve: () => void, reject: (error: unknown) => void): void {
    const check = (): void => {
      const leftMs = this.#movedAtMs + CONNECT_TIMEOUT_MS - performance.now();
      if (leftMs > 0) timer = setTimeout(check, leftMs);
      else waiter.refuse(this.stalled());
    };
    const ending =
      <Value>(settle: (value: Value) => void) =>
      (value: Value): void => {
        clearTimeout(timer);
        this.#waiters.delete(waiter);
        settle(value);
      };
    const waiter: Waiter = { admit: ending<void>(resolve), refuse: ending(reject) };
    let timer = setTimeout(check, CONNECT_TIMEOUT_MS);
    this.#waiters.add(waiter);
  }
}
