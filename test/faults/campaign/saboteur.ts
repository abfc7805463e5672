import { ok } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { pick, type Random } from "../../../src/workload/random.js";
import { type ManagedProcess, waitUntil } from "../../support/servers/process.js";
import { TEXT_MARK } from "../clients/script.js";
import type { Rig } from "./rigs.js";

const SHORTEST_MS = 100;
const LONGEST_MS = 1_200;
/** Past the end of its leases, so that it wakes to find its work taken over. */
const WORKER_COMA_MS = 7_000;

export interface PlannedFault {
  kind: string;
  /** Faults of one target take turns. Those of different targets may overlap. */
  target: string;
  /** Resolves once the target is back. */
  inflict(): Promise<void>;
}

export function checkHealth(name: string, { pid, output }: ManagedProcess): void {
  ok(pid, `A ${name} ended by itself:\n${output.slice(-2_000)}`);
  ok(!output.includes(TEXT_MARK), `A ${name} logged the text of a post`);
}

function faultsOf({ servers, workers, backends }: Rig, random: Random): (() => PlannedFault)[] {
  const briefly = () => SHORTEST_MS + random() * (LONGEST_MS - SHORTEST_MS);
  const fault = (
    target: string,
    how: string,
    ms: number,
    begin: () => unknown,
    end: () => unknown,
  ): PlannedFault => ({
    kind: `${target} ${how}`,
    target,
    async inflict() {
      await begin();
      await sleep(ms);
      await end();
    },
  });
  const own = [
    { name: "server", processes: servers },
    { name: "worker", processes: workers },
  ];
  const ofProcesses = [...own, ...backends]
    .filter(({ processes }) => processes.length > 0)
    .flatMap(({ name, processes }) => [
      () => {
        const victim = pick<ManagedProcess>(random, processes);
        const kill = () => {
          checkHealth(name, victim);
          return victim.kill();
        };
        // As a supervisor would: Fanline does not start while its database is away.
        const restart = () => waitUntil(`a ${name} to start`, () => victim.start().then(() => true));
        return fault(name, "killed", briefly(), kill, restart);
      },
      () => {
        const victim = pick<ManagedProcess>(random, processes);
        const ms = name === "worker" && random() < 0.25 ? WORKER_COMA_MS : briefly();
        return fault(
          name,
          "paused",
          ms,
          () => victim.pause(),
          () => victim.resume(),
        );
      },
    ]);
  const ofNetwork = backends.flatMap(({ name, proxied }) => {
    if (!proxied) return [];
    const { blackHole, restore, cut } = proxied.proxy;
    const reconnect = () => {
      restore();
      cut();
    };
    return () => fault(name, "cut off", briefly(), blackHole, reconnect);
  });
  return [...ofProcesses, ...ofNetwork];
}

/** Every kind comes once, in a random order, before any comes again. */
export function planFaults(rig: Rig, random: Random, count: number): PlannedFault[] {
  const kinds = faultsOf(rig, random);
  let left: typeof kinds = [];
  return Array.from({ length: count }, () => {
    if (left.length === 0) left = [...kinds];
    const [make] = left.splice(Math.floor(random() * left.length), 1);
    return (make as () => PlannedFault)();
  });
}
