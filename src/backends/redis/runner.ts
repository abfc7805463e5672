import { setTimeout as sleep } from "node:timers/promises";
import type { AccountKey, Epoch } from "../../model/change.js";
import { Stopwatch } from "../../model/stopwatch.js";
import { type Argument, isRefusal } from "./connection.js";
import { groupOf, keyNamer } from "./keys.js";
import { FOREIGN_SERVER, type Script } from "./scripts.js";
import type { Topology } from "./topology.js";

const MAX_ATTEMPTS = 8;
const RETRY_STEP_MS = 10;
/** The last two are how a script fails when it touches a migrating key that it has just deleted. */
const MIGRATING = /^(ASK|TRYAGAIN) |non.local key|hash slot migration/;
const WRONG_SERVER = new RegExp(`^(READONLY|MASTERDOWN|${FOREIGN_SERVER}) `);

/** One script's work on any number of items, each of which concerns one reader. */
export interface ScriptWork<Item> {
  script: Script;
  /** The most items in one call: about a millisecond of Redis's time at worst. */
  batchSize: number;
  readerOf(item: Item): AccountKey;
  args(batch: readonly Item[]): Argument[];
  done?(batch: readonly Item[], reply: unknown): void;
  /** Without this, a failed batch fails the run. */
  failed?(batch: readonly Item[], error: unknown): void;
}

/** Runs scripts for one epoch: in batches that stay within a slot, following the slots as they move. */
export class Runner {
  private readonly keyOf: (reader: AccountKey) => string;

  constructor(
    private readonly topology: Topology,
    private readonly epoch: Epoch,
  ) {
    this.keyOf = keyNamer(epoch.database);
  }

  async run<Item>(task: ScriptWork<Item>, items: readonly Item[]): Promise<void> {
    if (items.length === 0) return;
    if (this.topology.clustered === undefined) await this.topology.discover();
    const calls: Promise<void>[] = [];
    for (const group of this.topology.clustered ? byGroup(task, items) : [items]) {
      for (let start = 0; start < group.length; start += task.batchSize) {
        const batch = group.slice(start, start + task.batchSize);
        const call = this.call(task, batch);
        calls.push(task.failed ? call.catch((error) => task.failed?.(batch, error)) : call);
      }
    }
    await Stopwatch.across(Promise.all(calls));
  }

  private async call<Item>(task: ScriptWork<Item>, batch: readonly Item[]): Promise<void> {
    const { topology } = this;
    const group = groupOf(task.readerOf(batch[0] as Item));
    const args: Argument[] = [task.script.sha, batch.length];
    for (const item of batch) args.push(this.keyOf(task.readerOf(item)));
    args.push(this.epoch.cacheIdentity, ...task.args(batch));

    let server = topology.ownerOf(group);
    let asking = false;
    let command = "evalsha";
    for (let attempt = 1; ; attempt++) {
      let reply: unknown;
      try {
        reply = await server.send(command, args, asking);
      } catch (error) {
        const refusal = isRefusal(error) && attempt < MAX_ATTEMPTS ? error.message : "";
        const [code, , target = ""] = refusal.split(" ");
        const migrating = MIGRATING.test(refusal);
        if (migrating && batch.length > 1) {
          // Some keys may have moved and some not, and a missing key looks like a moved one.
          await Promise.all(batch.map((item) => this.call(task, [item])));
          return;
        }
        if (code === "NOSCRIPT") {
          command = "eval";
          args[0] = task.script.source;
        } else if (code === "MOVED" || code === "ASK") {
          // Two nodes point at each other for a moment while a slot changes hands.
          if (attempt > 2) await sleep(attempt * RETRY_STEP_MS);
          asking = code === "ASK";
          server = topology.redirected(server, target, asking ? undefined : group);
        } else if (migrating) {
          await sleep(attempt * RETRY_STEP_MS);
        } else {
          if (WRONG_SERVER.test(refusal)) topology.doubt(server);
          topology.recheckSoon();
          throw server.unavailable(error);
        }
        continue;
      }
      task.done?.(batch, reply);
      return;
    }
  }
}

function byGroup<Item>(task: ScriptWork<Item>, items: readonly Item[]): Item[][] {
  const groups: Item[][] = [];
  for (const item of items) {
    const group = groupOf(task.readerOf(item));
    groups[group] ??= [];
    groups[group].push(item);
  }
  return Object.values(groups);
}
