import type { FeedApi } from "../engine/api.js";
import type { Engine } from "../engine/engine.js";
import type { Write } from "../engine/features/batch.js";
import { methodsOf } from "../library/methods.js";
import { APPLICATION } from "../model/principal.js";
import type { TransferRecord } from "../model/records.js";
import { pick, powerLaw, seeded } from "../workload/random.js";
import { SHAPES } from "../workload/shapes.js";
import { accountName, type Mix, Workload } from "../workload/workload.js";
import type { Arrival } from "./arrival.js";
import { ANNOUNCEMENTS, chatter, handle } from "./words.js";

/** Low, so that a community small enough to make in a moment has authors on both sides of it. */
export const DEMO_THRESHOLD = 800;
/** The account whose timeline the console opens. */
export const OWN_ACCOUNT = "you";
export const TICK_MS = 250;

const SEED = 1;
const ACCOUNTS = 2_000;
const VISITOR_FOLLOWS = 24;
const OLD_POSTS = 2_000;
const HISTORY_MS = 24 * 3_600_000;
/** Who has read lately, and so has an inbox when the demo opens. */
const ACTIVE_READERS = 800;
const OPENING_POSTS = 150;

const MIX: Mix = { timeline: 12, profile: 1, post: 2 };
/** Traffic swells and ebbs between these, a tick. */
const ACTIONS = { least: 10, most: 20, periodTicks: 200 };
const REACTIONS = ["like", "like", "like", "laugh", "wow"];
/** Shares no factor with `ACCOUNTS`, so stepping by it meets keen and idle readers alike, each once. */
const STRIDE = 777;
const CELEBRITY = { followers: 1.5 * DEMO_THRESHOLD, followsPerTick: 16, ticksPerPost: 9 };

/** A generated community, which does a little at each tick. */
export class Community {
  private readonly workload = new Workload({
    seed: SEED,
    shape: { ...SHAPES.broadcast, postingSkew: 0.45, readingSkew: 1 },
    accounts: ACCOUNTS,
    followsEach: 20,
  });
  private readonly random = seeded(SEED);
  private readonly handles = new Map(Array.from({ length: ACCOUNTS }, (_, n) => [accountName(n), handle(n)]));
  private ticks = 0;
  private arrivals = 0;
  private arriving: { account: string; ticks: number } | undefined;

  async populate(engine: Engine): Promise<void> {
    const feeds = methodsOf(engine, APPLICATION);
    await engine.importRecords(APPLICATION, [...this.past()]);
    await feeds.warm(OWN_ACCOUNT);
    for (let n = 1; n <= ACTIVE_READERS; n++) await feeds.warm(handle(ACCOUNTS - n));
    await feeds.batch([...this.workload.posts(OPENING_POSTS)].map(({ author }) => this.post(author)));
  }

  /** One at a time: while a celebrity is still arriving, this names that one. */
  welcomeCelebrity(): Arrival {
    this.arriving ??= {
      account: ++this.arrivals === 1 ? "superstar" : `superstar${this.arrivals}`,
      ticks: 0,
    };
    return { account: this.arriving.account, followers: CELEBRITY.followers };
  }

  async tick(feeds: FeedApi): Promise<void> {
    const swell = (1 + Math.sin((2 * Math.PI * ++this.ticks) / ACTIONS.periodTicks)) / 2;
    const count = Math.round(ACTIONS.least + swell * (ACTIONS.most - ACTIONS.least));
    // A follow drops its follower's inbox, and the visitor should have one for the celebrity to push to.
    await feeds.timeline(OWN_ACCOUNT);
    const batch = [this.followOrUnfollow(), ...this.celebrityStep()];
    for (const action of this.workload.traffic(count, MIX, this.ticks)) {
      if (action.kind === "post") batch.push(this.post(action.post.author));
      else if (action.kind === "profile") await feeds.posts(this.handleOf(action.account));
      else await this.browse(feeds, this.handleOf(action.account));
    }
    await feeds.batch(batch);
  }

  private *past(): Generator<TransferRecord> {
    for (let n = 0; n < ACCOUNTS; n++) {
      for (const followee of this.workload.followees(n))
        yield { kind: "follow", follower: handle(n), followee: handle(followee) };
      if (n < VISITOR_FOLLOWS) yield { kind: "follow", follower: OWN_ACCOUNT, followee: handle(n) };
    }
    for (const record of this.workload.history(OLD_POSTS, Date.now() - HISTORY_MS, Date.now())) {
      if (record.kind === "post")
        yield { ...record, author: this.handleOf(record.author), text: chatter(this.random) };
    }
  }

  private async browse(feeds: FeedApi, account: string): Promise<void> {
    const [newest] = (await feeds.timeline(account)).items;
    if (newest && this.random() < 0.1) await feeds.react(newest.id, pick(this.random, REACTIONS), account);
  }

  /** Each follow is undone some minutes later, so the graph keeps its shape however long the demo runs. */
  private followOrUnfollow(): Write {
    const op = this.ticks % 2 === 0 ? "follow" : "unfollow";
    const random = seeded(SEED, op === "follow" ? this.ticks : this.ticks - 1_001);
    return {
      op,
      follower: handle(powerLaw(random, ACCOUNTS, 0)),
      followee: handle(powerLaw(random, ACCOUNTS, 0.5)),
    };
  }

  private *celebrityStep(): Generator<Write> {
    if (!this.arriving) return;
    const { account } = this.arriving;
    const tick = this.arriving.ticks++;
    const end = Math.min((tick + 1) * CELEBRITY.followsPerTick, CELEBRITY.followers);
    for (let n = tick * CELEBRITY.followsPerTick; n < end; n++)
      yield {
        op: "follow",
        follower: n === 0 ? OWN_ACCOUNT : handle((n * STRIDE) % ACCOUNTS),
        followee: account,
      };
    if (tick % CELEBRITY.ticksPerPost === 1) {
      const text = ANNOUNCEMENTS[Math.floor(tick / CELEBRITY.ticksPerPost) % ANNOUNCEMENTS.length];
      yield { op: "post", author: account, text };
    }
    if (end === CELEBRITY.followers) this.arriving = undefined;
  }

  private post(author: string): Write {
    return { op: "post", author: this.handleOf(author), text: chatter(this.random) };
  }

  private handleOf(generatedName: unknown): string {
    return this.handles.get(generatedName as string) as string;
  }
}
