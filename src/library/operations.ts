import type { Stats } from "../engine/core/counters.js";
import type { Engine } from "../engine/engine.js";
import type { EventHandler, Subscription } from "../engine/features/events/subscriptions.js";
import type { SubscribeOptions } from "../model/inputs.js";
import type { ImportCounts } from "../model/records.js";
import type { OperatorApi, Readiness } from "../model/status.js";
import type { ExportDestination, ExportOptions } from "../transfer/export.js";
import type { ImportKind } from "../transfer/kinds.js";
import type { ImportOptions } from "../transfer/options.js";
import type { ImportPreview } from "../transfer/preview.js";
import type { ImportSource } from "../transfer/source.js";

/** What an operator can do, and what only the library offers. */
export interface Operations extends OperatorApi {
  /** Checks a file and says how it would be read, but stores nothing. */
  import(
    kind: ImportKind,
    source: ImportSource,
    options: ImportOptions & { dryRun: true },
  ): Promise<ImportPreview>;
  /** Streams a file, by its path or its bytes. Running it again after a failure finishes it. */
  import(
    kind: ImportKind,
    source: ImportSource,
    options?: ImportOptions & { dryRun?: false },
  ): Promise<ImportCounts>;
  import(
    kind: ImportKind,
    source: ImportSource,
    options: ImportOptions & { dryRun?: boolean },
  ): Promise<ImportCounts | ImportPreview>;
  /** Writes everything, from one snapshot, as JSON Lines that `import("all", …)` reads. */
  export(destination: ExportDestination, options?: ExportOptions): Promise<{ records: number }>;
  /**
   * Calls the handler with every event, in order and at least once, and remembers its place under this name. If the
   * handler fails, the same events come again. Processes that use one name take turns.
   */
  subscribe(name: string, handler: EventHandler, options?: SubscribeOptions): Promise<Subscription>;
  /** Closes this process's subscriptions of that name, and forgets its place, so that nothing waits for it any more. */
  unsubscribe(name: string): Promise<void>;
  /** This process's counters. */
  stats(): Promise<Stats>;
  /** Asks each dependency whether it is up. */
  readiness(): Promise<Readiness>;
  /** Finishes the writes in progress, then lets go of everything. */
  close(): Promise<void>;
}

export function operatorMethods(engine: Engine): OperatorApi {
  return {
    status: async () => engine.operations.status(),
    pin: async (account, route) => engine.operations.pin(account, route),
    unpin: async (account) => engine.operations.pin(account, null),
    setThreshold: async (threshold) => engine.operations.setThreshold(threshold),
    resetThreshold: async () => engine.operations.setThreshold(null),
    setDefaultPrivate: async (value) => engine.operations.setDefaultPrivate(value),
    warm: async (account) => void (await engine.reads.timeline(account)),
    deadLetters: (options) => engine.deadLetters(options),
    replayDeadLetters: (ids) => engine.replayDeadLetters(ids),
    verify: async (options) => engine.operations.verify(options),
  };
}

async function importOrPreview(
  engine: Engine,
  kind: ImportKind,
  source: ImportSource,
  options?: ImportOptions & { dryRun?: boolean },
): Promise<ImportCounts | ImportPreview> {
  if (!options?.dryRun) {
    const counts = await (await import("../transfer/import.js")).importFile(engine, kind, source, options);
    if (kind === "all") await engine.notifications.recorded();
    return counts;
  }
  const { preview, objection } = await (await import("../transfer/preview.js")).previewFile(
    kind,
    source,
    options,
  );
  if (objection) throw objection;
  return preview;
}

export function operationMethods(engine: Engine): Operations {
  engine.operations.announce("library", engine.streams);
  return {
    ...operatorMethods(engine),
    import: importOrPreview.bind(undefined, engine) as Operations["import"],
    export: async (...given) => (await import("../transfer/export.js")).exportAll(engine, ...given),
    subscribe: (...given) => engine.subscribe(...given),
    unsubscribe: (name) => engine.unsubscribe(name),
    stats: () => engine.stats(),
    readiness: () => engine.readiness(),
    close: () => engine.close(),
  };
}
