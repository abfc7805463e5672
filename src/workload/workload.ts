import type { TransferRecord } from "../model/records.js";
import { logNormal, powerLaw, type Random, seeded } from "./random.js";
import type { Shape } from "./shapes.js";
import { postText } from "./text.js";

export interface WorkloadOptions {
  seed: number;
  shape: Shape;
  accounts: number;
  /** The mean. Nobody follows more than half of the accounts, or more than `MOST_FOLLOWS`. */
  followsEach: number;
  /** Whether everyone follows account 0. */
  superstar?: boolean;
}

export interface GeneratedPost {
  author: string;
  text: string;
}

export type Action =
  | { kind: "timeline"; account: string }
  | { kind: "profile"; account: string }
  | { kind: "post"; post: GeneratedPost };

/** The weight of each kind of action. */
export type Mix = Record<Action["kind"], number>;

const MOST_FOLLOWS = 5_000;
/** A steep skew keeps drawing the same few accounts, so after this many draws a follow, any account will do. */
const DRAWS_PER_FOLLOW = 8;
/** A circle is this many times as large as the mean number of follows. */
const CIRCLE_FACTOR = 4;
const STREAMS = { follows: 1, history: 2, posts: 3, traffic: 4 };

export function accountName(account: number): string {
  return `user${account}`;
}

/**
 * A community that is computed, not stored, so its size costs no memory. The same options give the same community.
 * Accounts are numbered from the most famous down.
 */
export class Workload {
  constructor(readonly options: WorkloadOptions) {}

  /** Distinct, and never the account itself. */
  followees(account: number): number[] {
    const { seed, shape, accounts, followsEach, superstar } = this.options;
    const random = seeded(seed, STREAMS.follows, account);
    const drawn = Math.max(1, Math.round(logNormal(random, followsEach, shape.followingSpread)));
    const wanted = Math.min(drawn, MOST_FOLLOWS, Math.floor(accounts / 2));
    const circle = CIRCLE_FACTOR * followsEach;
    const chosen = new Set(superstar ? [account, 0] : [account]);
    for (let draws = 0; chosen.size <= wanted; draws++) {
      if (draws >= wanted * DRAWS_PER_FOLLOW) chosen.add((account + draws) % accounts);
      else if (random() >= shape.circleShare) chosen.add(powerLaw(random, accounts, shape.fameSkew));
      else chosen.add((account - (account % circle) + Math.floor(random() * circle)) % accounts);
    }
    chosen.delete(account);
    return [...chosen];
  }

  /** By account number. It walks the whole graph. */
  followerCounts(): Uint32Array {
    const counts = new Uint32Array(this.options.accounts);
    for (let account = 0; account < counts.length; account++)
      for (const followee of this.followees(account)) (counts[followee] as number)++;
    return counts;
  }

  /** The graph, ready to import. */
  *follows(): Generator<TransferRecord> {
    for (let account = 0; account < this.options.accounts; account++) {
      const follower = accountName(account);
      for (const followee of this.followees(account))
        yield { kind: "follow", follower, followee: accountName(followee) };
    }
  }

  /** Old posts, ready to import: oldest first, and evenly spread over the time given. */
  *history(count: number, fromMs: number, untilMs: number): Generator<TransferRecord> {
    const random = seeded(this.options.seed, STREAMS.history);
    for (let at = 0; at < count; at++) {
      const createdAt = new Date(fromMs + ((untilMs - fromMs) * at) / count).toISOString();
      yield { kind: "post", ...this.post(random), createdAt };
    }
  }

  /** New posts. Each `round` has its own. */
  *posts(count: number, round = 0): Generator<GeneratedPost> {
    const random = seeded(this.options.seed, STREAMS.posts, round);
    for (let at = 0; at < count; at++) yield this.post(random);
  }

  /** What the community does next. Each `round` has its own. */
  *traffic(count: number, mix: Mix, round = 0): Generator<Action> {
    const { seed, shape, accounts } = this.options;
    const random = seeded(seed, STREAMS.traffic, round);
    for (let at = 0; at < count; at++) {
      const draw = random() * (mix.timeline + mix.profile + mix.post);
      if (draw < mix.timeline) {
        // Counted from the other end: the keenest readers are not the famous.
        const reader = accounts - 1 - powerLaw(random, accounts, shape.readingSkew);
        yield { kind: "timeline", account: accountName(reader) };
      } else if (draw < mix.timeline + mix.profile) {
        yield { kind: "profile", account: accountName(powerLaw(random, accounts, shape.fameSkew)) };
      } else yield { kind: "post", post: this.post(random) };
    }
  }

  private post(random: Random): GeneratedPost {
    const { accounts, shape } = this.options;
    return { author: accountName(powerLaw(random, accounts, shape.postingSkew)), text: postText(random) };
  }
}
