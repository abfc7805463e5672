import type { Stats } from "../engine/core/counters.js";
import type { Engine } from "../engine/engine.js";
import type { EventHandler, Subscription } from "../engine/features/events/subscriptions.js";
import type { SubscribeOptions } from "../model/inputs.js";
import { APPLICATION } from "../model/principal.js";
import type { ImportCounts } from "../model/records.js";
import { inputFrom } from "../model/signature.js";
import type { Readiness } from "../model/status.js";
import type { ExportDestination, ExportOptions } from "../transfer/export.js";
import type { ImportKind } from "../transfer/kinds.js";
import type { ImportOptions } from "../transfer/options.js";
import type { ImportPreview } from "../transfer/preview.js";
import type { ImportSource } from "../transfer/source.js";

/** What only the library offers. */
export interface LocalApi {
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

async function importOrPreview(
  engine: Engine,
  kind: ImportKind,
  source: ImportSource,
  options?: ImportOptions & { dryRun?: boolean },
): Promise<ImportCounts | ImportPreview> {
  if (!options?.dryRun) {
    const counts = await (await import("../transfer/import.js")).importFile(engine, kind, source, options);
    if (kind === "all") await engine.notificationsRecorded();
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

/** For a method that has no operation, and so no other check that it was given no options. */
function taking<Given extends unknown[], Result>(
  name: string,
  args: string[],
  method: (...given: Given) => Promise<Result>,
): (...given: Given) => Promise<Result> {
  return async (...given) => {
    inputFrom(name, args, given);
    return method(...given);
  };
}

export function localMethods(engine: Engine): LocalApi {
  engine.services.monitor.announce("library");
  return {
    import: importOrPreview.bind(undefined, engine) as LocalApi["import"],
    export: async (...given) => (await import("../transfer/export.js")).exportAll(engine, ...given),
    subscribe: async (name, handler, options) =>
      engine.subscriptions(APPLICATION).subscribe(name, handler, options),
    unsubscribe: taking("unsubscribe", ["name"], (name: string) =>
      engine.subscriptions(APPLICATION).unsubscribe(name),
    ),
    stats: taking("stats", [], () => engine.stats()),
    readiness: taking("readiness", [], () => engine.readiness()),
    close: () => engine.close(),
  };
}
