import { deepStrictEqual } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { openStore } from "../../../src/backends/open.js";
import type { Engine } from "../../../src/engine/engine.js";
import { openEngine } from "../../../src/library/open-engine.js";
import { APPLICATION } from "../../../src/model/principal.js";
import { SILENT } from "../../../src/ports/logger.js";
import type { Store } from "../../../src/ports/store.js";
import { resolveSettings } from "../../../src/settings/resolve.js";
import { seeded } from "../../../src/workload/random.js";
import { waitUntil } from "../../support/servers/process.js";
import { Community } from "../clients/community.js";
import { Gateway } from "../clients/gateway.js";
import { auditNotifications } from "../clients/notifications.js";
import { watching } from "../clients/watcher.js";
import type { FanlineProcess } from "../fanline-process.js";
import { DEPLOYMENTS, Rig } from "./rigs.js";
import { checkHealth, planFaults } from "./saboteur.js";

/** Then a new community takes its place, which keeps every oracle small. */
const ROUNDS_PER_COMMUNITY = 80;
const MOST_CLIENTS = 32;
const OPERATIONS_PER_CLIENT = 1_000;
const MOST_FAILURES = 5;
const POLL_MS = 20;
const REPORT_MS = 15_000;
/** Once the operations are done, traffic goes on at this pace until the faults are too. */
const IDLE_PAUSE_MS = 250;

export interface Plan {
  operations: number;
  faults: number;
  seed: number;
  /** The round trip through the proxies, in milliseconds. With any, Postgres also flushes slowly. */
  latency?: number;
}

export interface Figures {
  /** Made while faults were being inflicted; the final audit's reads come on top. */
  operations: number;
  requests: number;
  repeatedRequests: number;
  done: Record<string, number>;
  faults: Record<string, number>;
  failures: Error[];
}

/** A long run may leave a long backlog, so the wait begins anew each time that the backlog has halved. */
async function drained(client: FanlineProcess["client"], store: Store): Promise<void> {
  for (let left = Infinity; left > 0; ) {
    await waitUntil("every queue to drain", async () => {
      const { status, lanes, consumers, deadLetters } = await client.status();
      const queues = [...Object.entries(lanes), ...consumers.map((each) => [each.name, each] as const)];
      const waiting = queues.filter(([, { depth }]) => depth > 0);
      const erasures = await store.erasures.list();
      const backlog = waiting.reduce((sum, [, { depth }]) => sum + depth, erasures.length);
      if (backlog === 0 || backlog > left / 2) {
        deepStrictEqual(
          { status, deadLetters, waiting, erasures },
          { status: "ok", deadLetters: 0, waiting: [], erasures: [] },
        );
      }
      left = backlog;
      return true;
    });
  }
}

/** One deployment's campaign. The seed fixes what clients do and which faults come, though not how they interleave. */
class Campaign {
  readonly failures: Error[] = [];
  readonly faults: Record<string, number> = {};
  readonly gateway: Gateway;
  private readonly finished: Community[] = [];
  private faultsAreOver = false;

  constructor(
    private readonly name: string,
    private readonly plan: Plan,
    private readonly rig: Rig,
    private readonly importer: Engine,
  ) {
    this.gateway = new Gateway(rig.servers);
  }

  async underFire(): Promise<void> {
    const clients = Math.min(MOST_CLIENTS, Math.ceil(this.plan.operations / OPERATIONS_PER_CLIENT));
    await Promise.all([
      this.sabotage(),
      ...Array.from({ length: clients }, (_, client) => this.drive(client)),
    ]);
  }

  /** With no help from outside, nothing stays stuck, and all that was acknowledged is there. */
  async audit(store: Store): Promise<void> {
    const { servers, workers } = this.rig;
    const { client } = servers[0] as FanlineProcess;
    await this.noting("recovery", () => drained(client, store));
    await pLimit(4).map(this.finished, (community) =>
      this.noting(`the final audit of ${community.accounts[0]}`, async () => {
        if (this.hasFailed) return;
        community.oracle.purging = false;
        await community.auditEverything();
        await Promise.all(community.accounts.map((account) => auditNotifications(community, account)));
      }),
    );
    await this.noting("the end", async () => {
      for (const each of [...servers, ...workers]) checkHealth("Fanline process", each);
    });
  }

  private get hasFailed(): boolean {
    return this.failures.length >= MOST_FAILURES;
  }

  private get hasEnough(): boolean {
    return this.gateway.operations >= this.plan.operations;
  }

  private get isOver(): boolean {
    return this.hasFailed || (this.hasEnough && this.faultsAreOver);
  }

  private async drive(client: number): Promise<void> {
    for (let serial = 0; !this.isOver; serial++) {
      const seed = `${this.name}-${this.plan.seed}-${client}-${serial}`;
      const community = new Community(seed, this.gateway, (rows) =>
        this.importer.importRecords(APPLICATION, rows),
      );
      await this.noting(seed, async () => {
        await community.found();
        await watching(community, community.accounts[1] as string, async () => {
          for (let round = 0; round < ROUNDS_PER_COMMUNITY && !this.isOver; round++) {
            await community.round();
            if (this.hasEnough) await sleep(IDLE_PAUSE_MS);
          }
        });
        this.finished.push(community);
      });
    }
  }

  /** Faults are spread evenly over the operations. */
  private async sabotage(): Promise<void> {
    const { operations, faults, seed } = this.plan;
    const underWay = new Map<string, Promise<void>>();
    for (const [at, { kind, target, inflict }] of planFaults(
      this.rig,
      seeded(seed, ...Buffer.from(this.name)),
      faults,
    ).entries()) {
      while (!this.hasFailed && this.gateway.operations < (operations * (at + 0.5)) / faults)
        await sleep(POLL_MS);
      await underWay.get(target);
      if (this.hasFailed) break;
      this.faults[kind] = (this.faults[kind] ?? 0) + 1;
      underWay.set(target, this.noting(kind, inflict));
    }
    await Promise.all(underWay.values());
    this.faultsAreOver = true;
  }

  private async noting(where: string, work: () => Promise<void>): Promise<void> {
    await work().catch((cause) => this.failures.push(new Error(`On ${this.name}, in ${where}`, { cause })));
  }
}

export async function runCampaign(
  deployment: string,
  plan: Plan,
  report?: (progress: string) => void,
): Promise<Figures> {
  const rig = new Rig();
  const opened: { close(): Promise<void> }[] = [];
  let reporting: NodeJS.Timeout | undefined;
  try {
    await rig.start(DEPLOYMENTS[deployment] ?? [], plan.latency);
    // There is no route for imports, so this process opens the database too, as `fanline import` would.
    const settings = resolveSettings({ worker: false }, rig.backends[0]?.direct ?? {});
    const [importer, { store }] = [await openEngine(settings, SILENT), await openStore(settings, SILENT)];
    opened.push(importer, store);
    const campaign = new Campaign(deployment, plan, rig, importer);
    const { gateway, faults, failures } = campaign;
    let stage = "under fire";
    reporting = setInterval(
      () => report?.(`${stage}, ${gateway.operations} operations, ${failures.length} failures`),
      REPORT_MS,
    );
    await campaign.underFire();
    stage = "final audit";
    const { operations, requests } = gateway;
    await campaign.audit(store);
    return {
      operations,
      requests,
      repeatedRequests: gateway.refusals.length,
      done: gateway.done,
      faults,
      failures,
    };
  } finally {
    clearInterval(reporting);
    await Promise.all(opened.map((each) => each.close()));
    await rig.stop();
  }
}
