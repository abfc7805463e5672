import { FanlineError } from "../model/errors.js";
import type { TransferRecord } from "../model/records.js";
import type { DeadLetter, Readiness } from "../model/status.js";
import { Background } from "./core/background.js";
import { Committer } from "./core/commit/committer.js";
import { Counters, type Stats } from "./core/counters.js";
import { LogFollower } from "./core/log/log-follower.js";
import { View } from "./core/log/view.js";
import { OutlivedTokens } from "./core/outlived-tokens.js";
import type { Context, EngineParts } from "./core/parts.js";
import { Readers } from "./core/reads/readings.js";
import { keepEpoch } from "./delivery/inboxes/epoch-keeper.js";
import { Router } from "./delivery/routing/router.js";
import { type EventHandler, type Subscription, Subscriptions } from "./features/events/subscriptions.js";
import { Streams } from "./features/live/streams.js";
import { Notifications } from "./features/notifications/notifications.js";
import { endpointOf } from "./features/notifications/receiver.js";
import { listDeadLetters, replayDeadLetters } from "./features/operators/dead-letters.js";
import { defaultPrivacyOperation } from "./features/operators/default-privacy.js";
import { Operations } from "./features/operators/monitor.js";
import { checkReadiness } from "./features/operators/readiness.js";
import { toRecords } from "./features/transfer/export-records.js";
import { Reads } from "./reads.js";
import { startUpkeep } from "./upkeep.js";
import { Writes } from "./writes.js";

/** Fanline over its ports: it puts the parts together, and takes them down. */
export class Engine {
  readonly tokens: OutlivedTokens;
  private readonly background: Background;
  private readonly committer: Committer;
  private readonly parts: {
    reads: Reads;
    writes: Writes;
    subscriptions: Subscriptions;
    streams: Streams;
    notifications: Notifications;
    operations: Operations;
  };
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
  ) {
    this.background = new Background(context.logger);
    // A failed look is met again, and reported, by the loop that follows the log.
    this.committer = new Committer(context, () => void log.catchUp().catch(() => {}));
    this.tokens = new OutlivedTokens(context.store.erasures, log);
    const readers = new Readers(context, log);
    this.parts = {
      reads: new Reads(context, readers),
      writes: new Writes(context, readers, this.committer),
      subscriptions: new Subscriptions(context, log),
      streams: new Streams(context, log, readers, this.background),
      operations: new Operations(context, log, readers, this.committer, this.background),
      notifications: new Notifications(context, log, readers, this.background),
    };
    startUpkeep(context, log, this.committer, this.background);
  }

  /** The engine owns its parts from here on, and closes them. */
  static async open(parts: EngineParts): Promise<Engine> {
    // Before anything has started that would have to be stopped.
    endpointOf(parts.settings);
    const counters = new Counters();
    const context = { ...parts, counters, router: new Router(parts, counters) };
    const log = new LogFollower(context, await View.load(context));
    // So that the first reads are cached. If the cache is away, the keeper's loop says so and goes on trying.
    if (parts.cache.shared) await keepEpoch(context, log).catch(() => {});
    if (parts.settings.defaultPrivate && !log.view.defaultPrivate) {
      await new Committer(context, () => {}).commit(defaultPrivacyOperation(true));
    } else if (log.view.defaultPrivate && !parts.settings.defaultPrivate) {
      parts.logger.info(
        {},
        "new accounts start private, as the database says; `fanline default-private false` ends that",
      );
    }
    return new Engine(context, log);
  }

  get reads(): Reads {
    return this.ifOpen(this.parts.reads);
  }

  get writes(): Writes {
    return this.ifOpen(this.parts.writes);
  }

  get streams(): Streams {
    return this.ifOpen(this.parts.streams);
  }

  get notifications(): Notifications {
    return this.ifOpen(this.parts.notifications);
  }

  get operations(): Operations {
    return this.ifOpen(this.parts.operations);
  }

  /** Everything, from one snapshot. */
  async *exportRecords(): AsyncIterable<TransferRecord[]> {
    for await (const chunk of this.ifOpen(this.context).store.dump()) yield toRecords(chunk);
  }

  async subscribe(name: unknown, handle: EventHandler, options?: unknown): Promise<Subscription> {
    return this.ifOpen(this.parts.subscriptions).subscribe(name, handle, options);
  }

  async unsubscribe(name: unknown): Promise<void> {
    return this.ifOpen(this.parts.subscriptions).unsubscribe(name);
  }

  async deadLetters(options?: unknown): Promise<DeadLetter[]> {
    return listDeadLetters(this.ifOpen(this.context).store.backlog, options);
  }

  async replayDeadLetters(ids?: unknown): Promise<number> {
    return replayDeadLetters(this.ifOpen(this.context).store.backlog, ids);
  }

  /** As of a fresh look at the log. */
  async stats(): Promise<Stats> {
    const { tail } = await this.ifOpen(this.log).catchUp();
    return { ...structuredClone(this.context.counters), unsettled: tail.unsettled };
  }

  readiness(): Promise<Readiness> {
    return checkReadiness(this.context, () => this.ifOpen(this.log).catchUp());
  }

  /** Finishes the writes that were accepted. Fan-out that is left is made up for by whoever reads next. */
  close(): Promise<void> {
    this.closing ??= (async () => {
      const { store, cache, queue } = this.context;
      await this.committer.drained();
      // Closing the queue is what ends a publish that is waiting out an outage.
      await Promise.all([this.parts.subscriptions.closeAll(), this.background.stop(), queue?.close()]);
      // Lets the reads that are waiting for a look finish.
      await this.log.catchUp().catch(() => {});
      await this.committer.drained();
      await cache.close();
      await store.close();
    })();
    return this.closing;
  }

  private ifOpen<Part>(part: Part): Part {
    if (this.closing) throw new FanlineError("closed", "Fanline has been closed");
    return part;
  }
}
