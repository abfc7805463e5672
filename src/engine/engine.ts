import { FanlineError } from "../model/errors.js";
import { postRefSchema, writeSchema } from "../model/inputs.js";
import { LIMITS } from "../model/limits.js";
import { parse, parseAccount } from "../model/parse.js";
import { type ImportCounts, recordSchema, type TransferRecord } from "../model/records.js";
import type { Actor } from "../model/types.js";
import type { Direction } from "../ports/store.js";
import { Background } from "./background.js";
import type { Context, EngineParts } from "./context.js";
import { Counters, type Stats } from "./counters.js";
import { type EventHandler, type Subscription, Subscriptions } from "./events/subscriptions.js";
import { type DeadLetterEntry, listDeadLetters, replayDeadLetters } from "./fanout/dead-letters.js";
import { keepEpoch } from "./log/epoch-keeper.js";
import { LogFollower } from "./log/log-follower.js";
import { View } from "./log/view.js";
import { accountJson } from "./lookups/account.js";
import { toRecords } from "./lookups/export-records.js";
import { followList } from "./lookups/follow-list.js";
import { singlePost } from "./lookups/single-post.js";
import { pageJson } from "./page-json.js";
import { checkReadiness, type Readiness } from "./readiness.js";
import { carriedPosts } from "./timeline/carried-posts.js";
import { parsePostQuery } from "./timeline/post-page.js";
import { Timelines } from "./timeline/timelines.js";
import { startUpkeep } from "./upkeep.js";
import { batchOperation, mapIndexed } from "./write/batch.js";
import { Committer } from "./write/committer.js";
import { importOperation } from "./write/import-chunk.js";
import type { Operation } from "./write/needs.js";
import { requireWriteScope } from "./write/permissions.js";
import type { Outcome } from "./write/posts.js";

/**
 * Fanline over its ports. It validates its own input, and answers in serialized JSON, which the HTTP server sends as
 * it is and the library parses.
 */
export class Engine {
  private readonly background: Background;
  private readonly committer: Committer;
  private readonly timelines: Timelines;
  private readonly subscriptions: Subscriptions;
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
  ) {
    this.background = new Background(context.logger);
    this.timelines = new Timelines(context, log);
    this.subscriptions = new Subscriptions(context, log);
    // A failed look is met again, and reported, by the loop that follows the log.
    this.committer = new Committer(context.store, context.clock, () => void log.catchUp().catch(() => {}));
    startUpkeep(context, log, this.background);
  }

  /** The engine owns its parts from here on, and closes them. */
  static async open(parts: EngineParts): Promise<Engine> {
    const context = { ...parts, counters: new Counters() };
    const log = new LogFollower(context, await View.load(context));
    // So that the first reads are cached. If the cache is away, the keeper's loop says so and goes on trying.
    if (parts.cache.shared) await keepEpoch(context, log).catch(() => {});
    return new Engine(context, log);
  }

  async write(write: unknown, actor?: Actor): Promise<Outcome> {
    if (actor) requireWriteScope(actor);
    const operation = batchOperation([parse(writeSchema, write, "The request")], actor);
    const [outcome] = await this.commit(operation).catch((error: unknown) => {
      const indexed = error instanceof FanlineError && error.index !== undefined;
      throw indexed ? new FanlineError(error.code, error.message) : error;
    });
    return outcome as Outcome;
  }

  async batch(writes: unknown, actor?: Actor): Promise<Outcome[]> {
    if (actor) requireWriteScope(actor);
    if (!Array.isArray(writes)) throw new FanlineError("invalid_input", "writes must be an array");
    if (writes.length > LIMITS.writesPerBatch) {
      throw new FanlineError("invalid_input", `A batch holds at most ${LIMITS.writesPerBatch} writes`);
    }
    try {
      const parsed = mapIndexed(writes, (write) => parse(writeSchema, write, "The write"));
      return await this.commit(batchOperation(parsed, actor));
    } catch (error) {
      if (!(error instanceof FanlineError) || error.index === undefined) throw error;
      throw new FanlineError(error.code, `writes[${error.index}]: ${error.message}`, { index: error.index });
    }
  }

  /** One transaction, all or none. An error's `index` is the record at fault. */
  async importRecords(records: readonly unknown[]): Promise<ImportCounts> {
    return this.commit(
      importOperation(mapIndexed(records, (record) => parse(recordSchema, record, "The row"))),
    );
  }

  /** Everything, from one snapshot. */
  async *exportRecords(): AsyncIterable<TransferRecord[]> {
    this.requireOpen();
    for await (const chunk of this.context.store.dump()) yield toRecords(chunk);
  }

  async timeline(account: unknown, options?: unknown): Promise<string> {
    this.requireOpen();
    return pageJson(await this.timelines.read(parseAccount(account), parsePostQuery(options)));
  }

  async posts(account: unknown, options?: unknown): Promise<string> {
    const [name, query] = [parseAccount(account), parsePostQuery(options)];
    return pageJson(await carriedPosts(this.context, await this.catchUp(), name, query));
  }

  async post(ref: unknown): Promise<string> {
    const parsed = parse(postRefSchema, ref, "post");
    return singlePost(this.context, await this.catchUp(), parsed);
  }

  async follows(account: unknown, direction: Direction, options?: unknown): Promise<string> {
    return pageJson(
      await followList(this.context, await this.catchUp(), parseAccount(account), direction, options),
    );
  }

  async isFollowing(follower: unknown, followee: unknown): Promise<boolean> {
    this.requireOpen();
    const { accounts } = this.context.store;
    const names = [parseAccount(follower, "follower"), parseAccount(followee, "followee")];
    const rows = await accounts.byName(names);
    const [from, to] = names.map((name) => rows.find((row) => row.name === name)?.key);
    return from !== undefined && to !== undefined && accounts.isFollowing(from, to);
  }

  async account(account: unknown): Promise<string> {
    this.requireOpen();
    const name = parseAccount(account);
    return accountJson(name, (await this.context.store.accounts.byName([name]))[0]);
  }

  async subscribe(name: unknown, handle: EventHandler, options?: unknown): Promise<Subscription> {
    this.requireOpen();
    return this.subscriptions.subscribe(name, handle, options);
  }

  async deadLetters(options?: unknown): Promise<DeadLetterEntry[]> {
    this.requireOpen();
    return listDeadLetters(this.context.store.backlog, options);
  }

  async replayDeadLetters(ids?: unknown): Promise<number> {
    this.requireOpen();
    return replayDeadLetters(this.context.store.backlog, ids);
  }

  /** As of a fresh look at the log. */
  async stats(): Promise<Stats> {
    const { tail } = await this.catchUp();
    return { ...this.context.counters, unsettled: tail.unsettled };
  }

  readiness(): Promise<Readiness> {
    return checkReadiness(this.context, () => this.catchUp());
  }

  /** Finishes the writes that were accepted. Fan-out that is left is made up for by whoever reads next. */
  close(): Promise<void> {
    this.closing ??= (async () => {
      const { store, cache, queue } = this.context;
      await this.committer.drained();
      await Promise.all([this.subscriptions.closeAll(), this.background.stop()]);
      // Lets the reads that are waiting for a look finish.
      await this.log.catchUp().catch(() => {});
      await Promise.all([queue?.close(), cache.close()]);
      await store.close();
    })();
    return this.closing;
  }

  private requireOpen(): void {
    if (this.closing) throw new FanlineError("closed", "Fanline has been closed");
  }

  private catchUp(): Promise<View> {
    this.requireOpen();
    return this.log.catchUp();
  }

  private commit<Result>(operation: Operation<Result>): Promise<Result> {
    this.requireOpen();
    return this.committer.commit(operation);
  }
}
