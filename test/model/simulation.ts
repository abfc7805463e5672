import { deepStrictEqual, ok } from "node:assert";
import type { Newer, Older, Page, Query } from "../support/audit.js";
import type { Deployment } from "../support/deployments.js";
import type { List, NewPost, Ref, Row, Write } from "../support/oracle.js";
import { type Node, World } from "../support/world.js";
import {
  ACCOUNTS,
  type PostPlan,
  type Race,
  type ReadStep,
  type Run,
  START_MS,
  type Step,
  type WritePlan,
} from "./steps.js";

const UNUSED_ID = "123456789";

interface Kept<Cursor> {
  list: List;
  query: Query;
  cursor: Cursor;
}

/** Plays one run, and rejects at the first answer that the oracle does not allow. */
export async function simulate(deployment: Deployment, { options, steps }: Run): Promise<void> {
  const world = new World(await deployment.fresh());
  try {
    const nodes: [Node, Node] = [await world.start(options[0]), await world.start(options[1])];
    // Both ways of handing out a state are real: Redis gives a copy, and process memory the thing itself.
    nodes[1].tap.copiesStates = false;
    const simulation = new Simulation(deployment, world, nodes);
    for (const step of steps) await simulation.take(step);
    await simulation.finish();
  } finally {
    await world.close();
  }
}

class Simulation {
  private readonly reads = new Set<Promise<void>>();
  private readonly wrong: unknown[] = [];
  private readonly ids: string[] = [];
  private readonly olderCursors: Kept<Older>[] = [];
  /** One chain of `newer` cursors for each list and filter. */
  private readonly chains = new Map<string, Kept<Newer>>();
  private serial = 0;

  constructor(
    private readonly deployment: Deployment,
    private readonly world: World,
    private readonly nodes: [Node, Node],
  ) {
    world.nowMs = START_MS;
  }

  async take(step: Step): Promise<void> {
    await this.begin(step);
    await Promise.all(this.nodes.map(({ tap }) => tap.quiet()));
    if (this.wrong.length > 0) throw this.wrong[0];
  }

  async finish(): Promise<void> {
    await this.calm();
    for (const node of this.nodes) {
      for (const { list, query, cursor } of this.chains.values()) await this.drain(node, list, query, cursor);
      await Promise.all(ACCOUNTS.map((account) => node.readAll(account, { limit: 9 })));
    }
    for (const account of ACCOUNTS) await this.lookUp(this.nodes[0], account);
  }

  private async begin(step: Step): Promise<unknown> {
    const node = this.nodes["on" in step ? step.on : 0];
    switch (step.do) {
      case "walk":
      case "first":
      case "poll":
      case "resume":
        return this.startRead(step);
      case "race":
        return this.race(step);
      case "write": {
        const batches = step.batches.map((plans) => plans.map((plan) => this.toWrite(plan)));
        for (const results of await Promise.all(batches.map((writes) => node.attempt(writes)))) {
          if (typeof results !== "string") this.ids.push(...results.flatMap(({ post }) => post?.id ?? []));
        }
        return;
      }
      case "import": {
        // Two imported rows that disagree are an error, so each external id always has the same content.
        const plans = step.posts.map((plan) =>
          plan.externalId ? { ...plan, feeds: undefined, type: undefined, offsetMs: -1 } : plan,
        );
        return node.import([
          ...plans.map((plan): Row => ({ kind: "post", ...this.toPost(plan) })),
          ...step.follows.map(([follower, followee]): Row => ({ kind: "follow", follower, followee })),
        ]);
      }
      case "lookUp":
        await this.calm();
        return this.lookUp(node, step.account);
      case "evict":
        return node.evict(step.account);
      case "tick":
        this.world.nowMs += step.ms;
        return;
      case "trimLog":
        return node.trimLog();
      case "redeliver":
        return node.tap.redeliver();
      case "renewEpoch": {
        const { epoch } = await node.store.backlog.snapshot(0);
        return epoch && node.store.backlog.renew(epoch.id, epoch.cacheIdentity);
      }
      case "stall":
        return node.tap.hold(step.point, step.when, { times: Infinity });
      case "fail":
        return node.tap.fail(step.point, step.when, { error: step.outage ? undefined : new Injected() });
      case "release":
        return node.tap.clear();
      case "settle":
        await this.calm();
        // A queue may sit on the messages of a worker that has left. In time, workers take such jobs from the store.
        if (this.deployment.queued) this.world.nowMs += 60_000;
        return this.deployment.shared && node.settled();
      case "restart":
        await this.calm();
        this.nodes[step.on] = await node.restart(step.options);
    }
  }

  private async race({ backlog, read, cold, point, when, meanwhile, twice, lagging }: Race): Promise<void> {
    const node = this.nodes[read.on];
    if (cold && "list" in read) await node.evict(read.list.account);
    if (backlog && !cold) await this.take(read);
    const stalls = this.nodes.map(({ tap }) => tap.hold("inboxes.push", "before", { times: Infinity }));
    if (backlog) await this.take({ do: "write", on: read.on, batches: [backlog] });
    const hold = node.tap.hold(point, when);
    await this.take(read);
    for (const stall of stalls) stall.release();
    await node.tap.quiet();
    const look = lagging ? node.tap.hold("log.after", "before", { times: Infinity }) : undefined;
    for (const step of twice ? [...meanwhile, read] : meanwhile) await this.take(step);
    // Workers on a shared cache pause before each pass, and would otherwise seldom finish inside a race.
    const { shared, queued } = this.deployment;
    if (shared && !queued && !lagging && point !== "log.after") {
      for (const { tap } of this.nodes) tap.clear(hold);
      await node.settled();
    }
    hold.release();
    await node.tap.quiet();
    look?.release();
    // What a race leaves in the caches, or in a cursor, shows only in the next read.
    await this.take(read);
  }

  /** Reads run beside the steps that follow, since any of them may be held. */
  private startRead(step: ReadStep): void {
    const node = this.nodes[step.on];
    const reading = this.read(node, step)
      .catch((error) => {
        const injected = error instanceof Injected || (error.code === "unavailable" && node.tap.failures > 0);
        if (!injected) this.wrong.push(error);
      })
      .finally(() => this.reads.delete(reading));
    this.reads.add(reading);
  }

  private async read(node: Node, step: ReadStep): Promise<void> {
    if (step.do === "resume") {
      const kept = this.olderCursors[step.kept % this.olderCursors.length];
      if (kept) await node.readAll(kept.list, kept.query, kept.cursor);
      return;
    }
    const { list, query } = step;
    const key = JSON.stringify([list, query.before, query.types]);
    const chain = step.do === "poll" ? this.chains.get(key) : undefined;
    const { older, newer } = await node.read(list, query, chain?.cursor);
    if (chain || !this.chains.has(key)) this.chains.set(key, { list, query, cursor: newer });
    if (older) this.olderCursors.push({ list, query, cursor: older });
    if (older && step.do === "walk") await node.readAll(list, query, older);
  }

  private async drain(node: Node, list: List, query: Query, cursor: Newer): Promise<void> {
    const { page, newer } = await node.read(list, { ...query, limit: 9 }, cursor);
    if (page.more) await this.drain(node, list, query, newer);
  }

  /** Ends every hold and fault, and waits for the reads. */
  private async calm(): Promise<void> {
    for (const { tap } of this.nodes) tap.clear();
    await Promise.all([...this.reads, ...this.nodes.map(({ tap }) => tap.quiet())]);
    if (this.wrong.length > 0) throw this.wrong[0];
  }

  private async lookUp(node: Node, account: string): Promise<void> {
    const { engine } = node;
    const { oracle } = this.world;
    deepStrictEqual(JSON.parse(await engine.reads.account(account)), oracle.account(account));
    await node.readAll({ kind: "posts", account }, { limit: 9 });
    for (const direction of ["followers", "following"] as const) {
      const expected = oracle.list(account, direction).map((name) => oracle.account(name));
      const items: unknown[] = [];
      for (let cursor: string | null | undefined; cursor !== null; ) {
        const page: Page = JSON.parse(await engine.reads.accounts(account, direction, { limit: 2, cursor }));
        ok(items.push(...page.items) <= expected.length, `Too many ${direction} of ${account}`);
        cursor = page.next;
      }
      deepStrictEqual(items, expected);
    }
    const id = this.ids.at(-1 - ACCOUNTS.indexOf(account));
    if (id)
      deepStrictEqual(
        await engine.reads.post(id).then(JSON.parse, ({ code }) => code),
        oracle.post(id) ?? "not_found",
      );
  }

  private toPost({ offsetMs, ...fields }: PostPlan): NewPost {
    const createdAt =
      offsetMs === undefined
        ? undefined
        : new Date(Math.min(START_MS + offsetMs, this.world.nowMs)).toISOString();
    return { ...fields, createdAt, text: fields.externalId ?? `post ${++this.serial}` };
  }

  private toWrite(plan: WritePlan): Write {
    switch (plan.op) {
      case "post":
        return { ...this.toPost(plan), op: "post" };
      case "editPost":
      case "deletePost": {
        const { op, target } = plan;
        const post: Ref =
          typeof target === "number" ? (this.ids.at(-1 - target) ?? UNUSED_ID) : { ...target };
        return op === "editPost" ? { op, post, text: `edit ${++this.serial}` } : { op, post };
      }
      case "updateAccount":
        return { ...plan, data: { serial: ++this.serial } };
      default:
        return plan;
    }
  }
}

/** A failure that is no outage. */
class Injected extends Error {}
