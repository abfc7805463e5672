import { setTimeout as sleep } from "node:timers/promises";
import type { AccountKey } from "../../model/change.js";
import { Stopwatch } from "../../model/stopwatch.js";
import { type Argument, isRefusal } from "./connection.js";
import { GROUPS, groupOf, keyNamer, marksKey } from "./keys.js";
import { REWOUND, type Script } from "./scripts.js";
import type { Topology } from "./topology.js";

const MAX_ATTEMPTS = 8;
const RETRY_STEP_MS = 10;
const WRONG_SERVER = new RegExp(`^(READONLY|MASTERDOWN|${REWOUND}) `);

/** One script's work on any number of items, each of which concerns one reader. */
export interface ScriptWork<Item> {
  script: Script;
  /** The most items in one call: about a millisecond of Redis's time at worst. */
  batchSize: number;
  readerOf(item: Item): AccountKey;
  /** `group` is the one whose marks the call is given. */
  args(batch: readonly Item[], group: number): Argument[];
  done?(batch: readonly Item[], reply: unknown): void;
  /** Without this, a failed batch fails the run. */
  failed?(batch: readonly Item[], error: unknown): void;
}

/** Runs scripts for one database: in batches that stay within a slot, following the slots as they move. */
export class Runner {
  private readonly keyOf: (reader: AccountKey) => string;

  constructor(
    private readonly topology: Topology,
    private readonly database: string,
  ) {
    this.keyOf = keyNamer(database);
  }

  async run<Item>(task: ScriptWork<Item>, items: readonly Item[]): Promise<void> {
    if (items.length === 0) return;
    if (this.topology.clustered === undefined) await this.topology.discover();
    const calls: Promise<void>[] = [];
    for (const group of this.topology.clustered ? byGroup(task, items) : [items]) {
      for (let start = 0; start < group.length; start += task.batchSize) {
        const batch = group.slice(start, start + task.batchSize);
        const call = this.runBatch(task, batch);
        calls.push(task.failed ? call.catch((error) => task.failed?.(batch, error)) : call);
      }
    }
    await Stopwatch.across(Promise.all(calls));
  }

  /** Runs a script that has no key but the marks, wherever marks are kept. */
  async everywhere(script: Script, argsOf: (group: number) => Argument[]): Promise<void> {
    if (this.topology.clustered === undefined) await this.topology.discover();
    const groups = this.topology.clustered ? [...GROUPS.keys()] : [0];
    await Promise.all(groups.map((group) => this.call(script, group, [], argsOf(group))));
  }

  private async runBatch<Item>(task: ScriptWork<Item>, batch: readonly Item[]): Promise<void> {
    // A single server keeps one set of marks for all its readers.
    const group = this.topology.clustered ? groupOf(task.readerOf(batch[0] as Item)) : 0;
    const keys = batch.map((item) => this.keyOf(task.readerOf(item)));
    const reply = await this.call(task.script, group, keys, task.args(batch, group));
    task.done?.(batch, reply);
  }

  /** While a slot is moving, its keys and their marks may be on different servers, so its calls fail. */
  private async call(script: Script, group: number, keys: string[], given: Argument[]): Promise<unknown> {
    const { topology } = this;
    const args: Argument[] = [script.sha, keys.length + 1, ...keys, marksKey(this.database, group), ...given];
    let command = "evalsha";
    for (let attempt = 1; ; attempt++) {
      const server = topology.ownerOf(group);
      try {
        return await server.send(command, args);
      } catch (error) {
        const refusal = isRefusal(error) && attempt < MAX_ATTEMPTS ? error.message : "";
        const [code, , target = ""] = refusal.split(" ");
        if (code === "NOSCRIPT") {
          command = "eval";
          args[0] = script.source;
        } else if (code === "MOVED") {
          // Two nodes point at each other for a moment while a slot changes hands.
          if (attempt > 2) await sleep(attempt * RETRY_STEP_MS);
          topology.moved(server, target, group);
        } else {
          if (WRONG_SERVER.test(refusal)) topology.doubt(server);
          topology.recheckSoon();
          throw server.unavailable(code === "ASK" || code === "TRYAGAIN" ? "a slot is being moved" : error);
        }
      }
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
