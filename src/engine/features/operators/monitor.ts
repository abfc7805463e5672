import { isOutage } from "../../../model/errors.js";
import type { ProcessStatus, Readiness, Status } from "../../../model/status.js";
import type { Uses } from "../../core/services.js";
import type { Delivery } from "../../delivery/delivery.js";
import { deliveryIn } from "../../delivery/inboxes/state.js";
import { laneLags } from "../../delivery/upkeep.js";
import { type StoredFigures, storedFigures } from "./backlogs.js";
import { checkReadiness } from "./readiness.js";
import { type Report, Reporter } from "./reporter.js";
import { Requests } from "./requests.js";
import { type Findings, heaviestAuthors, policyInForce, toStatus } from "./status.js";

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

  async status(): Promise<Status> {
    const [readiness, findings] = await this.whileUp(() => this.survey());
    return {
      ...readiness,
      ...toStatus(this.services, this.services.log.view, findings ?? this.surveyAlone()),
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

  private async survey(): Promise<Findings> {
    const { services, reporter } = this;
    const { view } = this.services.log;
    const [stored, peers] = await Promise.all([storedFigures(services, view), reporter.peers()]);
    const own = reporter.own();
    const reports = reporter.listed ? [own, ...peers] : peers;
    const policy = policyInForce(own, reports);
    return {
      ...stored,
      reports,
      policy,
      heaviest: await heaviestAuthors(services.store, view, [own, ...peers], policy),
    };
  }

  private surveyAlone(): Findings {
    const own = this.reporter.own();
    const unknown = { accounts: 0, consumers: [], deadLetters: 0, heaviest: [] };
    return { ...unknown, reports: this.reporter.listed ? [own] : [], policy: policyInForce(own, []) };
  }
}
