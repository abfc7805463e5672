import type { Newer, Older, Query } from "../support/audit.js";
import { feedsOf } from "../support/calls.js";
import type { Deployment } from "../support/deployments.js";
import { checkAccount, checkPost } from "../support/lookups.js";
import { type List, Refusal, type Result, type Viewer } from "../support/oracle.js";
import { type Node, World } from "../support/world.js";
import { ACCOUNTS, type Race, type ReadStep, type Run, START_MS, type Step } from "./plans.js";
import { Scribe } from "./scribe.js";

interface Kept<Cursor> {
  list: List;
  query: Query;
  cursor: Cursor;
}

/** Plays one run, and rejects at the first answer that the oracle does not allow. */
export async function simulate(deployment: Deployment, { options, follows, steps }: Run): Promise<void> {
  const world = new World(await deployment.fresh());
  try {
    const nodes: [Node, Node] = [await world.start(options[0]), await world.start(options[1])];
    // Both ways of handing out a state are real: Redis gives a copy, and process memory the thing itself.
    nodes[1].tap.copiesStates = false;
    const simulation = new Simulation(deployment, world, nodes);
    for (const [follower, followee] of follows) await nodes[0].follow(follower, followee);
    for (const step of steps) await simulation.take(step);
    await simulation.finish();
  } finally {
    await world.close();
  }
}

class Simulation {
  private readonly reads = new Set<Promise<unknown>>();
  private readonly wrong: unknown[] = [];
  private readonly olderCursors: Kept<Older>[] = [];
  /** One chain of `newer` cursors for each list and filter. */
  private readonly chains = new Map<string, Kept<Newer>>();
  private readonly scribe: Scribe;

  constructor(
    private readonly deployment: Deployment,
    private readonly world: World,
    private readonly nodes: [Node, Node],
  ) {
    world.nowMs = START_MS;
    this.scribe = new Scribe(world);
  }

  async take(step: Step): Promise<void> {
    await this.begin(step);
    await Promise.all(this.nodes.map(({ tap }) => tap.quiet()));
    if (this.wrong.length > 0) throw this.wrong[0];
  }

  async finish(): Promise<void> {
    await this.calm();
    for (const node of this.nodes) {
      for (const { list, query, cursor } of this.chains.values())
        await this.drain(node, list, query, cursor).catch(unlessRefusal);
      await Promise.all(ACCOUNTS.map((account) => node.readAll(account, { limit: 9 })));
    }
    await this.nodes[1].purged();
    for (const [at, account] of ACCOUNTS.entries()) {
      await this.lookUp(
        this.nodes[0],
        account,
        [account, "ada", undefined, null][(at + this.scribe.ids.length) % 4],
      );
    }
  }

  private async begin(step: Step): Promise<unknown> {
    const node = this.nodes["on" in step ? step.on : 0];
    const { scribe } = this;
    switch (step.do) {
      case "walk":
      case "first":
      case "poll":
      case "resume":
        return this.beside(node, this.read(node, step).catch(unlessRefusal));
      case "race":
        return this.race(step);
      case "write": {
        const batches = step.batches.map((plans) => plans.map((plan) => scribe.write(plan)));
        return this.note(await Promise.all(batches.map((writes) => node.attempt(writes))));
      }
      case "token":
        // Such a write begins with a read, which must not be held.
        await this.calm();
        return this.note([await node.attempt(...scribe.tokenWrite(step))]);
      case "import":
        return node.import(step.rows.flatMap((plan) => scribe.row(plan) ?? []));
      case "lookUp":
        await this.calm();
        return this.lookUp(node, step.account, step.viewer);
      case "pin":
        return node.pin(step.account, step.route);
      case "setThreshold":
        return step.threshold === null
          ? feedsOf(node.engine).resetThreshold()
          : feedsOf(node.engine).setThreshold(step.threshold);
      case "demote":
      case "purgeOnce":
        return this.beside(node, node[step.do]());
      case "purge":
        await this.calm();
        return node.purged();
      case "evict":
        return node.evict(step.account);
      case "tick":
        this.world.nowMs += step.ms;
        return;
      case "trimLog":
        return node.trimLog();
      case "redeliver":
        return node.tap.redeliver();
      case "renewEpoch":
        return node.renewEpoch();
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
    if (cold && "list" in read)
      await node.evict((read.list.kind === "timeline" ? read.list.account : read.list.viewer) ?? "ada");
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

  private note(answers: (Result[] | string)[]): void {
    for (const results of answers) {
      if (typeof results !== "string") this.scribe.ids.push(...results.flatMap(({ post }) => post?.id ?? []));
    }
  }

  /** Reads and chores run beside the steps that follow, since any of them may be held. */
  private beside(node: Node, work: Promise<unknown>): void {
    const reading = work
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
    const [list, query] = [this.scribe.list(step.list), step.query];
    const key = JSON.stringify([list, query.before, query.types, query.replies]);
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

  private async lookUp(node: Node, account: string, viewer: Viewer): Promise<void> {
    const { oracle } = this.world;
    await checkAccount(node.engine, oracle, account, viewer);
    await node.readAll({ kind: "posts", account, viewer }, { limit: 9 });
    for (const back of [0, ACCOUNTS.length]) {
      const post = this.scribe.id(back + ACCOUNTS.indexOf(account));
      await checkPost(node.engine, oracle, post, viewer);
      await node.readAll({ kind: "replies", post, viewer }).catch(unlessRefusal);
    }
  }
}

/** A refusal is one that the audit has found right. */
function unlessRefusal(error: unknown): void {
  if (!(error instanceof Refusal)) throw error;
}

/** A failure that is no outage. */
class Injected extends Error {}
