import type { z } from "zod";
import type { Answer } from "../model/answer.js";
import { FanlineError } from "../model/errors.js";
import type { Principal } from "../model/principal.js";
import type { ImportCounts, TransferRecord } from "../model/records.js";
import type { Fields } from "../model/signature.js";
import type { Readiness } from "../model/status.js";
import { assemble, type EngineParts, type Services } from "./assemble.js";
import { type Access, requireAccess } from "./core/access.js";
import type { Stats } from "./core/counters.js";
import type { Operation } from "./core/operation.js";
import { OutlivedTokens } from "./core/outlived-tokens.js";
import { deliveryIn } from "./delivery/inboxes/state.js";
import type { Subscriptions } from "./features/events/subscriptions.js";
import { untilRecorded } from "./features/notifications/recorder.js";
import { checkReadiness } from "./features/operators/readiness.js";
import { toRecords } from "./features/records/export-records.js";
import { importTask } from "./features/records/import-chunk.js";

/** Fanline over its ports. Every call that reads or changes data says who it is made for. */
export class Engine {
  private readonly tokens: OutlivedTokens;
  private closing: Promise<void> | undefined;

  private constructor(readonly services: Services) {
    this.tokens = new OutlivedTokens(services.store.erasures, services.log);
  }

  /** The engine owns its parts from here on, and closes them. */
  static async open(parts: EngineParts): Promise<Engine> {
    return new Engine(await assemble(parts));
  }

  /** Checks the principal's access and the input, and runs the operation. */
  call<Input extends z.ZodObject, Output extends z.ZodType>(
    operation: Operation<Services, Input, Output>,
    principal: Principal,
    input: z.input<Input>,
  ): Promise<Answer<z.output<Output>>> {
    try {
      const { kind, access } = operation;
      const services = this.admit(access, principal, input);
      // Writes check their token as they commit, and streams for as long as they last.
      if (principal.kind !== "account" || kind === "write" || kind === "stream")
        return operation.run(services, principal, operation.parse(input));
      return this.tokens.around(principal, kind === "read", () =>
        operation.run(services, principal, operation.parse(input)),
      );
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** One transaction, all or none. An error's `index` is the record at fault. */
  async importRecords(principal: Principal, records: readonly unknown[]): Promise<ImportCounts> {
    return this.admit("admin", principal).committer.commit(importTask(records));
  }

  /** Everything, from one snapshot. */
  async *exportRecords(principal: Principal): AsyncIterable<TransferRecord[]> {
    for await (const chunk of this.admit("admin", principal).store.dump()) yield toRecords(chunk);
  }

  /** For an export, so that it lacks no notification, and after an import, so that they show. */
  notificationsRecorded(): Promise<void> {
    return untilRecorded(this.ifOpen());
  }

  subscriptions(principal: Principal): Subscriptions {
    return this.admit("admin", principal).subscriptions;
  }

  /** As of a fresh look at the log. */
  async stats(): Promise<Stats> {
    const { log, counters } = this.ifOpen();
    const { unsettled } = deliveryIn(await log.catchUp()).tail;
    return { ...structuredClone(counters), unsettled };
  }

  readiness(): Promise<Readiness> {
    return checkReadiness(this.services, () => this.ifOpen().log.catchUp());
  }

  /** Finishes the writes that were accepted. Fan-out that is left is made up for by whoever reads next. */
  close(): Promise<void> {
    this.closing ??= (async () => {
      const { store, cache, queue, committer, subscriptions, background, log } = this.services;
      await committer.drained();
      // Closing the queue is what ends a publish that is waiting out an outage.
      await Promise.all([subscriptions.closeAll(), background.stop(), queue?.close()]);
      // Lets the reads that are waiting for a look finish.
      await log.catchUp().catch(() => {});
      await committer.drained();
      await cache.close();
      await store.close();
    })();
    return this.closing;
  }

  private admit(access: Access, principal: Principal, input?: Fields): Services {
    requireAccess(access, principal, input);
    return this.ifOpen();
  }

  private ifOpen(): Services {
    if (this.closing) throw new FanlineError("closed", "Fanline has been closed");
    return this.services;
  }
}
