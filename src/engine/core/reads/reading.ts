import type { AccountKey, Position } from "../../../model/change.js";
import { APPLICATION, type Principal } from "../../../model/principal.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import type { Viewer } from "../rules/viewer.js";
import { Facts } from "./facts.js";

/** Thrown to have a read start over. */
export class StaleReading extends Error {}

/** One read, fixed at one log position, under one account's rules or under none. */
export class Reading {
  /** Times the call that this read serves. Undefined if no server is metering that call. */
  stopwatch: Stopwatch | undefined;
  /** The size of the rows that it has judged, by which a scan is bounded. */
  bytesJudged = 0;
  /** See `Scene.remember`. */
  verdicts: Map<string, boolean> | undefined;
  /** Accounts that the read relied on being public. A change of privacy restarts it only if it is to one of these. */
  private takenAsPublic: Set<AccountKey> | undefined;

  constructor(
    private readonly log: LogFollower,
    readonly view: View,
    /** Posts that arrived later are left to `newer`. */
    readonly position: Position,
    readonly principal: Principal = APPLICATION,
    /** The principal's relations. Undefined for the application, which sees all that exists. */
    readonly viewer?: Viewer,
  ) {}

  /** The same moment, under no rules. */
  unrestricted(): Reading {
    return new Reading(this.log, this.view, this.position);
  }

  isErased(account: AccountKey): boolean {
    const { erased } = this.view;
    return erased.size > 0 && erased.has(account);
  }

  /** As `Facts.gather`, for a stage that decides what the viewer sees. A long read pauses, or is stopped, here. */
  gather<Result>(stage: (facts: Facts) => Result): Result | Promise<Result> {
    return Stopwatch.step(this.stopwatch)?.then(() => this.run(stage)) ?? this.run(stage);
  }

  private run<Result>(stage: (facts: Facts) => Result): Result | Promise<Result> {
    const facts = new Facts();
    const result = facts.run(stage);
    if (result instanceof Promise) return result.then((value: Result) => this.confirmed(facts, value));
    return this.confirmed(facts, result);
  }

  /**
   * For a read that has loaded something written after its position, at `writtenAt` if that is known. Had the viewer
   * been blocked in between, it would see words that were never meant for it; so then the read starts over.
   */
  async confirm(writtenAt = Infinity): Promise<void> {
    const { viewer, view } = this;
    if (!viewer) return;
    const replaced = !(await this.log.reach(view, writtenAt));
    if (replaced || view.rulesChanged(viewer.key, this.position, this.takenAsPublic ?? []))
      throw new StaleReading();
  }

  private confirmed<Result>({ latest, takenAsPublic }: Facts, result: Result): Result | Promise<Result> {
    for (const account of takenAsPublic) {
      this.takenAsPublic ??= new Set();
      this.takenAsPublic.add(account);
    }
    return latest > this.position ? this.confirm(latest).then(() => result) : result;
  }
}
