import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../model/errors.js";
import { backoffMs } from "../../model/retry.js";
import type { Logger } from "../../ports/logger.js";
import { Wakeup } from "./wakeup.js";

const NEVER = new Wakeup();

export interface Loop {
  name: string;
  /** How long to rest after a step that found nothing to do. */
  restMs: number;
  /** Cuts a rest short. */
  wakeup?: Wakeup;
  /** The least time from one step to the next, unless there is more at once, so that work gathers into batches. */
  gatherMs?(): number;
  /** Resolves to true if there may be more to do at once. */
  step(): Promise<boolean | undefined>;
}

/** Loops that run until they are stopped. A failing one backs off, and logs when that begins and ends. */
export class Background {
  private readonly stopping = new AbortController();
  private readonly loops: Promise<void>[] = [];
  private readonly closers: (() => Promise<void>)[] = [];

  constructor(private readonly logger: Logger) {
    setMaxListeners(0, this.stopping.signal);
  }

  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  run(loop: Loop): void {
    this.loops.push(this.repeat(loop));
  }

  /** Runs once the loops have ended. */
  onStop(close: () => Promise<void>): void {
    this.closers.push(close);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.loops);
    await Promise.all(this.closers.splice(0).map((close) => close()));
  }

  private async repeat({ name, restMs, wakeup = NEVER, gatherMs, step }: Loop): Promise<void> {
    for (let failures = 0; !this.signal.aborted; ) {
      try {
        const rings = wakeup.rings;
        const startMs = performance.now();
        const more = await step();
        if (failures > 0) this.logger.info({ task: name }, "working again");
        failures = 0;
        if (more) {
          // On SQLite a step may never leave the microtask queue, and nothing else would get a turn.
          await setImmediate();
          continue;
        }
        if (rings === wakeup.rings) await wakeup.wait(restMs, this.signal);
        const earlyMs = startMs + (gatherMs?.() ?? 0) - performance.now();
        if (earlyMs > 0) await NEVER.wait(earlyMs, this.signal);
      } catch (error) {
        if (this.signal.aborted) return;
        if (failures === 0)
          this.logger.warn({ task: name, error: messageOf(error) }, "failed, and will keep trying");
        await NEVER.wait(backoffMs(failures++), this.signal);
      }
    }
  }
}
