import { constants } from "node:os";
import { remark } from "./terminal.js";

/** Inside the 30 seconds that Kubernetes allows by default. */
const STOP_WITHIN_MS = 20_000;

/**
 * Aborts at SIGTERM or SIGINT, and from then on bounds the life of the process. A repeat changes nothing, since
 * under `npm start` one Ctrl-C arrives twice: from the terminal and from npm.
 */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGTERM", "SIGINT"] as const) process.on(name, () => controller.abort(name));
  controller.signal.addEventListener("abort", () => {
    setTimeout(() => {
      remark(
        `fanline: still busy ${STOP_WITHIN_MS / 1000} s after the signal. Every acknowledged write is kept.`,
      );
      process.exit(1);
    }, STOP_WITHIN_MS).unref();
  });
  return controller.signal;
}

/** Runs work that a signal cuts short, and then exits as a shell expects of an interrupted command. */
export async function interruptibly(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const signal = stopSignal();
  try {
    await work(signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    remark("fanline: interrupted. Run the same command again to finish.");
    process.exitCode = 128 + constants.signals[signal.reason as NodeJS.Signals];
  }
}
