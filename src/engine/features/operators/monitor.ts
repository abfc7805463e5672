import { isOutage } from "../../../model/errors.js";
import type { ProcessStatus, Readiness, Status } from "../../../model/status.js";
import { backendsOf } from "../../../settings/backends.js";
import type { Uses } from "../../core/services.js";
import type { Delivery } from "../../delivery/delivery.js";
import { deliveryIn } from "../../delivery/inboxes/state.js";
import { laneLags } from "../../delivery/upkeep.js";
import { type StoredFigures, storedFigures } from "./backlogs.js";
import { checkReadiness } from "./readiness.js";
import { type Report, Reporter } from "./reporter.js";
import { Requests } from "./requests.js";
import { heaviestAuthors, policyInForce, totalOf } from "./status.js";

/** One process, and the backlogs as it sees them. */
export interface Vitals extends Readiness, Pick<Status, "lanes"> {
  own: Report;
  pulledSources: number;
  /** Undefined while the database is down. */
  stored: StoredFigures | undefined;
}

/** Gathers what an operator sees. */
export class Monitor {
  readonly requests = new Requests();
  private readonly reporter: Reporter;

  constructor(
    private readonly services: Uses<
      "store" | "queue" | "settings" | "counters" | "clock" | "log" | "background"
    > & { delivery: Delivery; streams: { count: number } },
  ) {
    this.reporter = new Reporter(services, this.requests);
  }

  /** Makes this process a listed part of the deployment. Only the first call counts. */
  announce(role: ProcessStatus["role"]): void {
    this.reporter.announce(role, this.services.streams, this.services.background);
  }

  async vitals(): Promise<Vitals> {
    const { log, clock } = this.services;
    const [readiness, stored] = await this.whileUp(() => storedFigures(this.services, log.view));
    const { view } = log;
    const own = this.reporter.own();
    return {
      ...readiness,
      own,
      lanes: laneLags(clock, view),
      pulledSources: deliveryIn(view).tail.pulled.size,
      stored,
    };
  }

  /** While the store is down, it holds only what this process knows by itself. */
  async status(): Promise<Status> {
    const { reporter, services } = this;
    const { settings, clock, store, log } = services;
    const survey = async (peers: Report[], known?: StoredFigures) => {
      const own = reporter.own();
      const reports = reporter.listed ? [own, ...peers] : peers;
      const policy = policyInForce(own, reports);
      const heaviest = known ? await heaviestAuthors(store, log.view, [own, ...peers], policy) : [];
      return { accounts: 0, consumers: [], deadLetters: 0, ...known, reports, policy, heaviest };
    };
    const [readiness, found] = await this.whileUp(async () =>
      survey(...(await Promise.all([reporter.peers(), storedFigures(services, log.view)]))),
    );
    const { reports, policy, accounts, ...figures } = found ?? (await survey([]));
    const processes = reports
      .map(({ process }) => process)
      .sort((a, b) => a.startedAt.localeCompare(b.startedAt));
    const { view } = log;
    return {
      ...readiness,
      at: new Date(clock()).toISOString(),
      backends: backendsOf(settings),
      size: { accounts, changes: view.position },
      processes,
      totals: totalOf(processes.map(({ activity }) => activity)),
      lanes: laneLags(clock, view),
      routing: {
        strategy: policy.strategy,
        threshold: policy.threshold,
        overridden: view.threshold !== undefined,
        effectiveThreshold: policy.effectiveThreshold,
        lagObjectiveSeconds: settings.lagObjective / 1_000,
        pulledSources: deliveryIn(view).tail.pulled.size,
      },
      ...figures,
    };
  }

  /** Asks the store only if it has just answered, so that an outage costs one timeout and not several. */
  private async whileUp<Result>(ask: () => Promise<Result>): Promise<[Readiness, Result | undefined]> {
    const readiness = await checkReadiness(this.services, () => this.services.log.catchUp());
    try {
      return [readiness, readiness.status === "down" ? undefined : await ask()];
    } catch (error) {
      if (!isOutage(error)) throw error;
      return [{ status: "down", dependencies: { ...readiness.dependencies, database: "down" } }, undefined];
    }
  }
}
