// Measures the work that is done for one call, apart from everything that the call waits for.
//
// Calls that wake together interleave, so no clock can tell their work apart. A timed call is therefore given turns
// of the event loop to itself, and is charged the CPU time of those turns. Whatever makes a call wait passes its
// promise through `Stopwatch.across`, so that the call resumes in such a turn. A turn costs microseconds, which a warm
// page cannot spare, so a call is timed only if its server asks for that, or once it has proved to be long.
// `AsyncLocalStorage` would slow every promise of the process on Node.js 20 and 22, and measures nothing.
import { performance as nodePerformance } from "node:perf_hooks";
import { pause } from "./retry.js";

/** A read that has gone on for this long since its first step is timed from its next. */
const QUICK_MS = 10;
/** A timed call lets the others go first after this long. */
const TURN_MS = 2;
/** What a database across the network costs outside the call's turns: in the driver, and at the other end. */
const STATEMENT = { ms: 0.1, msPerRow: 0.002, msPerCharacter: 4e-6 };
/** A stalled database is not the caller's doing, so one statement's time counts only up to here. */
const LONGEST_STATEMENT_MS = 50;

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1_000;
}

function priceOf(rows: readonly (readonly unknown[])[]): number {
  let characters = 0;
  for (const row of rows) for (const value of row) if (typeof value === "string") characters += value.length;
  return STATEMENT.ms + rows.length * STATEMENT.msPerRow + characters * STATEMENT.msPerCharacter;
}

export abstract class Stopwatch {
  /** The call whose handler is being called, until its first `await`. A read that begins meanwhile is that call's. */
  static beginning: Stopwatch | undefined;
  /** The call whose turn it is. Work that it shares with others may run in its turn too. */
  static running: Stopwatch | undefined;
  private static startedMs = 0;
  private static startedCpuMs = 0;

  timed = false;
  private ended = false;
  private quickUntilMs = 0;
  private lookMs = Infinity;

  /** Is told the milliseconds of each piece of work. */
  abstract charge(ms: number): void;

  /** How long the call should wait before its next step. */
  abstract restMs(): number;

  /** Why the call should go no further, such as that its caller has gone. */
  abstract reasonToStop(): Error | undefined;

  /** Settles as the promise does, and for a call that is running now, in a turn of that call. */
  static across<Result>(waiting: Promise<Result>): Promise<Result> {
    const watch = Stopwatch.running;
    return watch ? waiting.finally(() => watch.turn()) : waiting;
  }

  /** As `across`, for a look at the log. That is the cheapest query, so it shows how far and how busy the database is. */
  static acrossLook<Result>(look: Promise<Result>): Promise<Result> {
    const watch = Stopwatch.running;
    if (!watch) return look;
    const startMs = performance.now();
    return look.finally(() => {
      watch.lookMs = performance.now() - startMs;
      return watch.turn();
    });
  }

  /** Comes between the steps of a read. If it gives a promise the read waits for it, and stops if that rejects. */
  static step(watch: Stopwatch | undefined): Promise<void> | undefined {
    // A shared load can wake this read during another call's turn. Stop that clock, so that call is not charged.
    if (Stopwatch.running !== watch) Stopwatch.stop();
    if (!watch || watch.ended) return undefined;
    const reason = watch.reasonToStop();
    if (reason) return Promise.reject(reason);
    // The cheaper clock, as every page passes here.
    const nowMs = Date.now();
    watch.quickUntilMs ||= nowMs + QUICK_MS;
    watch.timed ||= nowMs > watch.quickUntilMs;
    if (!watch.timed) return undefined;
    const restMs = watch.restMs();
    if (restMs === 0 && Stopwatch.running && performance.now() < Stopwatch.startedMs + TURN_MS)
      return undefined;
    const turn = restMs > 0 ? pause(restMs).then(() => watch.turn()) : watch.turn();
    return turn.then(() => Stopwatch.step(watch));
  }

  private static stop(): void {
    const watch = Stopwatch.running;
    if (!watch) return;
    Stopwatch.running = undefined;
    // Wall time includes other processes, and CPU time includes our other threads, so the smaller is the closer.
    watch.charge(Math.min(performance.now() - Stopwatch.startedMs, cpuMs() - Stopwatch.startedCpuMs));
  }

  /** Node.js runs all the promise jobs that one immediate sets off, and nothing else, before the next immediate. */
  turn(): Promise<void> {
    return new Promise((resolve) => {
      setImmediate(() => {
        if (!this.ended) {
          Stopwatch.running = this;
          Stopwatch.startedCpuMs = cpuMs();
          Stopwatch.startedMs = performance.now();
        }
        resolve();
      });
      setImmediate(Stopwatch.stop);
    });
  }

  /** Charges for a statement that has just been sent: for its rows, and for time that no look at the log would take. */
  statement(answer: Promise<readonly (readonly unknown[])[]>): void {
    // Only idle time is charged: while the event loop is busy with others, the answer may already have come.
    const { idleTime } = nodePerformance.nodeTiming;
    const charge = (rows: readonly (readonly unknown[])[]): void => {
      const workedMs = nodePerformance.nodeTiming.idleTime - idleTime - 2 * this.lookMs;
      this.charge(priceOf(rows) + Math.min(LONGEST_STATEMENT_MS, Math.max(0, workedMs)));
    };
    answer.then(charge, () => charge([]));
  }

  /** Work that the call leaves behind, such as a load that others have joined, is not charged to it. */
  end(): void {
    this.ended = true;
    if (Stopwatch.running === this) Stopwatch.stop();
  }
}
