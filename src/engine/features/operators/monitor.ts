import { isOutage } from "../../../model/errors.js";
import type { ProcessStatus, Readiness, Status, VerifyReport } from "../../../model/status.js";
import type { Background } from "../../core/background.js";
import type { Committer } from "../../core/commit/committer.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Context } from "../../core/parts.js";
import type { Readers } from "../../core/reads/readings.js";
import { laneBacklogs, type StoredFigures, storedFigures } from "./backlogs.js";
import { defaultPrivacyOperation } from "./default-privacy.js";
import { pinOperation, thresholdOperation } from "./overrides.js";
import { checkReadiness } from "./readiness.js";
import { type Report, Reporter } from "./reporter.js";
import { Requests } from "./requests.js";
import { describe, type Findings, heaviestAuthors, policyInForce } from "./status.js";
import { verify } from "./verify.js";

/** One process, and the backlogs as it sees them. */
export interface Vitals extends Readiness, Pick<Status, "lanes"> {
  own: Report;
  pulledSources: number;
  /** Undefined while the database is down. */
  stored: StoredFigures | undefined;
}

/** What an operator sees and sets. */
export class Operations {
  readonly requests = new Requests();
  private readonly reporter: Reporter;

  constructor(
    readonly context: Context,
    readonly log: LogFollower,
    readonly readers: Readers,
    private readonly committer: Committer,
    readonly background: Background,
  ) {
    this.reporter = new Reporter(context, log, this.requests);
  }

  /** Makes this process a listed part of the deployment. Only the first call counts. */
  announce(role: ProcessStatus["role"], streams: { count: number }): void {
    this.reporter.announce(role, streams, this.background);
  }

  async vitals(): Promise<Vitals> {
    const { context, log } = this;
    const [readiness, stored] = await this.whileUp(() => storedFigures(context, log.view));
    const { view } = log;
    const own = this.reporter.own();
    return {
      ...readiness,
      own,
      lanes: laneBacklogs(context, view),
      pulledSources: view.tail.pulled.size,
      stored,
    };
  }

  async status(): Promise<Status> {
    const [readiness, findings] = await this.whileUp(() => this.survey());
    return { ...readiness, ...describe(this.context, this.log.view, findings ?? this.surveyAlone()) };
  }

  verify(options?: unknown): Promise<VerifyReport> {
    return verify(this.context, this.log, options);
  }

  async pin(account: unknown, route: unknown): Promise<void> {
    await this.committer.commit(pinOperation(account, route));
  }

  async setThreshold(threshold: unknown): Promise<void> {
    await this.committer.commit(thresholdOperation(threshold));
  }

  async setDefaultPrivate(value: unknown): Promise<void> {
    await this.committer.commit(defaultPrivacyOperation(value));
  }

  /** Asks the store only if it has just answered, so that an outage costs one timeout and not several. */
  private async whileUp<Result>(ask: () => Promise<Result>): Promise<[Readiness, Result | undefined]> {
    const readiness = await checkReadiness(this.context, () => this.log.catchUp());
    try {
      return [readiness, readiness.status === "down" ? undefined : await ask()];
    } catch (error) {
      if (!isOutage(error)) throw error;
      return [{ status: "down", dependencies: { ...readiness.dependencies, database: "down" } }, undefined];
    }
  }

  private async survey(): Promise<Findings> {
    const { context, reporter } = this;
    const { view } = this.log;
    const [stored, peers] = await Promise.all([storedFigures(context, view), reporter.peers()]);
    const own = reporter.own();
    const reports = reporter.listed ? [own, ...peers] : peers;
    const policy = policyInForce(own, reports);
    return {
      ...stored,
      reports,
      policy,
      heaviest: await heaviestAuthors(context, view, [own, ...peers], policy),
    };
  }

  private surveyAlone(): Findings {
    const own = this.reporter.own();
    const unknown = { accounts: 0, consumers: [], deadLetters: 0, heaviest: [] };
    return { ...unknown, reports: this.reporter.listed ? [own] : [], policy: policyInForce(own, []) };
  }
}
