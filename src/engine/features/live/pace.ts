import { performance as nodePerformance } from "node:perf_hooks";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Sink } from "./stream.js";

/** How long live streams may work before requests get a turn. */
const SLICE_MS = 2;
/** Of the event loop's time, for all the streams that are catching up together. */
const REPLAY_SHARE = 1 / 4;
/** Caps a rest, since a slice that waited long for the store also measures the work that others did meanwhile. */
const LONGEST_REST_MS = 1_000;
/** Streams that take their turns together share their queries, and their waits for the store. */
const TURNS_AT_ONCE = 8;

/** Long work calls `breathe` between its steps, and awaits what that gives. */
export interface Pace {
  breathe(): Promise<void> | undefined;
}

/** For the streams that are up to date, which let requests in but never rest. */
export function briskPace(): Pace {
  let untilMs = performance.now() + SLICE_MS;
  async function letOthersIn(): Promise<void> {
    await setImmediate();
    untilMs = performance.now() + SLICE_MS;
  }
  return { breathe: () => (performance.now() < untilMs ? undefined : letOthersIn()) };
}

/** The time that the event loop has spent on anything but waiting. */
const busyMs = (): number => nodePerformance.eventLoopUtilization().active;

/** Ends a turn, and gives the milliseconds that it cost. */
type EndTurn = () => number;
type BeginTurn = (end: EndTurn) => void;

/** Gives turns to the streams that are catching up, account by account, and rests after each slice of them. */
export class Turns {
  /** When the present slice is over. */
  untilMs = 0;
  private readonly waiting = new Map<string, BeginTurn[]>();
  private serving = false;

  next(account: string): Promise<EndTurn> {
    return new Promise((begin) => {
      const queue = this.waiting.get(account);
      if (queue) queue.push(begin);
      else this.waiting.set(account, [begin]);
      if (!this.serving) void this.serve();
    });
  }

  private async serve(): Promise<void> {
    this.serving = true;
    while (this.waiting.size > 0) {
      const startMs = busyMs();
      this.untilMs = performance.now() + SLICE_MS;
      do await this.round();
      while (this.waiting.size > 0 && performance.now() < this.untilMs);
      const restMs = Math.min(LONGEST_REST_MS, (busyMs() - startMs) * (1 / REPLAY_SHARE - 1));
      await setTimeout(restMs, undefined, { ref: false });
    }
    this.serving = false;
  }

  /** One stream of each of the accounts that have waited longest. */
  private round(): Promise<void> {
    const chosen: [string, BeginTurn[]][] = [];
    for (const entry of this.waiting) if (chosen.push(entry) === TURNS_AT_ONCE) break;
    const startMs = busyMs();
    let running = chosen.length;
    return new Promise((finish) => {
      for (const [account, queue] of chosen) {
        const begin = queue.shift() as BeginTurn;
        this.waiting.delete(account);
        if (queue.length > 0) this.waiting.set(account, queue);
        begin(() => {
          const costMs = (busyMs() - startMs) / running;
          if (--running === 0) finish();
          return costMs;
        });
      }
    });
  }
}

/** For one stream that is catching up. It takes a turn at its first breath, and must `rest` when it stops. */
export class ReplayPace implements Pace {
  private endTurn: EndTurn | undefined;

  constructor(
    private readonly turns: Turns,
    private readonly account: string,
    private readonly sink: Sink,
  ) {}

  breathe(): Promise<void> | undefined {
    return this.endTurn && performance.now() < this.turns.untilMs ? undefined : this.nextTurn();
  }

  async rest(): Promise<void> {
    const costMs = this.endTurn?.();
    this.endTurn = undefined;
    if (costMs !== undefined) await this.sink.spent?.(costMs);
  }

  private async nextTurn(): Promise<void> {
    await this.rest();
    this.endTurn = await this.turns.next(this.account);
  }
}
