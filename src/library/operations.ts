import type { Stats } from "../engine/counters.js";
import type { Engine } from "../engine/engine.js";
import type { EventHandler, Subscription } from "../engine/events/subscriptions.js";
import type { DeadLetterEntry } from "../engine/fanout/dead-letters.js";
import type { Readiness } from "../engine/readiness.js";
import type { DeadLetterOptions, SubscribeOptions } from "../model/inputs.js";
import type { ImportCounts } from "../model/records.js";
import type { ExportDestination } from "../transfer/export.js";
import type { ImportOptions } from "../transfer/import.js";
import type { ImportKind } from "../transfer/kinds.js";
import type { ImportSource } from "../transfer/source.js";

/** What only the library offers. */
export interface Operations {
  /** Streams a file, by its path or its bytes. Running it again after a failure finishes it. */
  import(kind: ImportKind, source: ImportSource, options?: ImportOptions): Promise<ImportCounts>;
  /** Writes everything, from one snapshot, as JSON Lines that `import("all", …)` reads. */
  export(destination: ExportDestination): Promise<{ records: number }>;
  /**
   * Calls the handler with every event, in order and at least once, and remembers its place under this name. If the
   * handler fails, the same events come again. Processes that use one name take turns.
   */
  subscribe(name: string, handler: EventHandler, options?: SubscribeOptions): Promise<Subscription>;
  /** The jobs that workers gave up on, oldest first. Feeds are exact without them. */
  deadLetters(options?: DeadLetterOptions): Promise<DeadLetterEntry[]>;
  /** Hands these dead letters, or all, back to the workers. Resolves to how many there were. */
  replayDeadLetters(ids?: number[]): Promise<number>;
  /** This process's counters. */
  stats(): Promise<Stats>;
  /** Asks each dependency whether it is up. */
  readiness(): Promise<Readiness>;
  /** Finishes the writes in progress, then lets go of everything. */
  close(): Promise<void>;
}

export function operationMethods(engine: Engine): Operations {
  return {
    import: async (...given) => (await import("../transfer/import.js")).importFile(engine, ...given),
    export: async (destination) => (await import("../transfer/export.js")).exportAll(engine, destination),
    subscribe: (...given) => engine.subscribe(...given),
    deadLetters: (options) => engine.deadLetters(options),
    replayDeadLetters: (ids) => engine.replayDeadLetters(ids),
    stats: () => engine.stats(),
    readiness: () => engine.readiness(),
    close: () => engine.close(),
  };
}
