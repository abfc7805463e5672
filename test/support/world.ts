// Real engines on one database, each behind a tap, with every write mirrored in an oracle and every page audited.

import { deepStrictEqual } from "node:assert";
import { rmSync } from "node:fs";
import { onTestFinished } from "vitest";
import { openCache, openQueue, openStore } from "../../src/backends/open.js";
import { demoteSome } from "../../src/engine/delivery/fanout/demoter.js";
import { deliveryIn } from "../../src/engine/delivery/inboxes/state.js";
import { TAIL_LIMITS, type TailLimits } from "../../src/engine/delivery/inboxes/tail.js";
import { Engine } from "../../src/engine/engine.js";
import { purgeNext } from "../../src/engine/features/erasure/purger.js";
import { APPLICATION } from "../../src/model/principal.js";
import { SILENT } from "../../src/ports/logger.js";
import type { Store } from "../../src/ports/store.js";
import type { SettingOptions } from "../../src/settings/definitions.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { Audit, type Cursors, type Newer, type Older, type Page, type Query } from "./audit.js";
import { feedsOf } from "./calls.js";
import type { Deployment } from "./deployments.js";
import {
  type Actor,
  type List,
  type NewPost,
  Oracle,
  type Post,
  Refusal,
  type Result,
  type Row,
  type Write,
} from "./oracle.js";
import { waitUntil } from "./servers/process.js";
import { Tap } from "./tap.js";

export type NodeOptions = SettingOptions & { tailLimits?: Partial<TailLimits> };

export interface Read extends Cursors {
  page: Page;
  texts: (string | undefined)[];
}

export class World {
  readonly oracle = new Oracle();
  readonly nodes = new Set<Node>();
  /** Moves only when a test moves it. */
  nowMs = Date.UTC(2024, 4, 1);
  /** Resolves when the oracle has every write that has begun. */
  mirrored: Promise<unknown> = Promise.resolve();

  constructor(readonly site: SettingOptions) {}

  async start({ tailLimits: limits, ...options }: NodeOptions = {}): Promise<Node> {
    const settings = resolveSettings({ ...this.site, ...options }, {});
    const [tap, clock, logger] = [new Tap(), () => this.nowMs, SILENT];
    const { store, notificationStore } = await openStore(settings, logger);
    const cache = tap.cache(await openCache(settings, clock, logger));
    const queue = await openQueue(settings, logger);
    const tailLimits = { ...TAIL_LIMITS, ...limits };
    const ports = { store: tap.store(store), notificationStore, cache, queue: queue && tap.queue(queue) };
    const engine = await Engine.open({ ...ports, settings, clock, logger, tailLimits });
    const node = new Node(this, engine, tap, store);
    this.nodes.add(node);
    return node;
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.nodes, (node) => node.stop()));
    if (this.site.dataDir) rmSync(this.site.dataDir, { recursive: true, force: true });
  }
}

/** A world with one engine, closed when the test ends. */
export async function startWorld(deployment: Deployment, options?: NodeOptions) {
  const world = new World(await deployment.fresh());
  onTestFinished(() => world.close());
  return { world, node: await world.start(options) };
}

const listOf = (list: List | string): List =>
  typeof list === "string" ? { kind: "timeline", account: list } : list;

const codeOf = (error: { code?: string }): string => error.code ?? String(error);

function orRefusal<Value>(work: () => Value): Value | string {
  try {
    return work();
  } catch (error) {
    if (error instanceof Refusal) return error.code;
    throw error;
  }
}

/** One engine, as one process would hold it. Writes that overlap must all go to the same node. */
export class Node {
  constructor(
    private readonly world: World,
    readonly engine: Engine,
    readonly tap: Tap,
    /** Not tapped. */
    readonly store: Store,
  ) {}

  /** Gives the results, or the code that it was rightly refused with. */
  attempt(writes: Write[], actor?: Actor): Promise<Result[] | string> {
    const { oracle, nowMs } = this.world;
    const answering = feedsOf(this.engine, actor).batch(writes).catch(codeOf);
    return this.mirror(answering, (answer: Result[] | string) => {
      const posts = typeof answer === "string" ? [] : answer.map(({ post }) => post);
      const expected = orRefusal(() => oracle.batch(writes, nowMs, posts, actor));
      const plain = (results: Result[] | string) =>
        typeof results === "string"
          ? results
          : results.map(({ changed, post, pending }) => [changed, post && oracle.purged(post), pending]);
      deepStrictEqual(plain(answer), plain(expected));
    });
  }

  async write(...writes: Write[]): Promise<Result[]> {
    const results = await this.attempt(writes);
    if (typeof results === "string") throw new Refusal(results);
    return results;
  }

  async post(author: string, text: string, more: Partial<NewPost> = {}): Promise<Post & { id: string }> {
    const [result] = await this.write({ op: "post", author, text, ...more });
    return result?.post as Post & { id: string };
  }

  /** Posts in one batch, and gives their ids. */
  async posts(author: string, count: number, more: Partial<NewPost> = {}): Promise<string[]> {
    const writes = Array.from(
      { length: count },
      (_, at): Write => ({ op: "post", author, text: `${author} ${at}`, ...more }),
    );
    return (await this.write(...writes)).map(({ post }) => post?.id as string);
  }

  follow(follower: string, ...followees: string[]): Promise<Result[]> {
    return this.write(...followees.map((followee): Write => ({ op: "follow", follower, followee })));
  }

  unfollow(follower: string, followee: string): Promise<Result[]> {
    return this.write({ op: "unfollow", follower, followee });
  }

  import(rows: Row[]) {
    const { oracle, nowMs } = this.world;
    return this.mirror(this.engine.importRecords(APPLICATION, rows), () => oracle.import(rows, nowMs));
  }

  /** Rejects unless the page is right. An account's name stands for its timeline. A right 404 is a `Refusal`. */
  async read(which: List | string, query: Query = {}, from?: Older | Newer): Promise<Read> {
    const list = listOf(which);
    const audit = new Audit(this.world.oracle, list, query, from);
    const subject = list.kind === "replies" ? list.post : list.account;
    const page: Page = await feedsOf(this.engine)
      [list.kind](subject, audit.options)
      .catch(async (error) => {
        await this.world.mirrored;
        throw error.code === "not_found" && audit.parentWas(false) ? new Refusal(error.code) : error;
      });
    await this.world.mirrored;
    return { page, texts: page.items.map(({ text }) => text), ...audit.check(page) };
  }

  /** Pages to the end, and gives the texts. */
  async readAll(list: List | string, query: Query = {}, from?: Older): Promise<Read["texts"]> {
    const { texts, older } = await this.read(list, query, from);
    return older ? texts.concat(await this.readAll(list, query, older)) : texts;
  }

  /** Leaves these readers with inboxes that no waiting job outdates. */
  async warm(...readers: string[]): Promise<void> {
    await this.settled();
    await Promise.all(readers.map((reader) => this.read(reader)));
  }

  async settled(): Promise<void> {
    await this.tap.quiet();
    await waitUntil("fan-out to settle", async () => (await this.engine.stats()).unsettled === 0);
  }

  /** Does what the background purge would do next, without its wait. Gives whether there was anything to do. */
  purgeOnce(): Promise<boolean> {
    return purgeNext(this.engine.services);
  }

  /** Finishes every purge, after which the audit allows no count to trail. No read may be under way. */
  async purged(): Promise<void> {
    while (await this.purgeOnce());
    this.world.oracle.purging = false;
  }

  /** Runs one pass of demotion, without its wait. */
  async demote(): Promise<void> {
    const { services } = this.engine;
    const { view } = services.log;
    const [parts, state] = [{ ...services, router: services.delivery.router }, deliveryIn(view)];
    const settlement = await demoteSome(
      parts,
      view,
      state,
      { index: 0, of: 1 },
      new AbortController().signal,
    );
    if (!settlement) return;
    if (services.cache.shared) await services.store.backlog.settle(state.epoch.id, settlement);
    else state.tail.settle(settlement);
  }

  async pin(account: string, route: "push" | "pull" | null): Promise<void> {
    const { state } = this.world.oracle;
    await this.mirror(
      route ? feedsOf(this.engine).pin(account, route) : feedsOf(this.engine).unpin(account),
      () => state.atomically(() => state.use(account)),
    );
  }

  async evict(account: string): Promise<void> {
    const keys = (await this.store.accounts.byName([account])).map(({ key }) => key);
    await this.tap.inboxes?.drop(keys, Number.MAX_SAFE_INTEGER);
  }

  /** Replaces the epoch, if there is one. */
  async renewEpoch(): Promise<void> {
    const { epoch } = await this.store.backlog.snapshot(0);
    if (epoch)
      await this.store.backlog.renew(epoch.id, await this.engine.services.cache.newMark(epoch.database));
  }

  async trimLog(): Promise<void> {
    await this.store.log.trim(Number.MAX_SAFE_INTEGER);
  }

  stop(): Promise<void> {
    this.world.nodes.delete(this);
    this.tap.clear();
    return this.engine.close();
  }

  async restart(options?: NodeOptions): Promise<Node> {
    await this.stop();
    return this.world.start(options);
  }

  private mirror<Answer>(answering: Promise<Answer>, apply: (answer: Answer) => void): Promise<Answer> {
    const applied = Promise.all([answering, this.world.mirrored]).then(([answer]) => {
      apply(answer);
      return answer;
    });
    this.world.mirrored = applied.catch(() => {});
    return applied;
  }
}
