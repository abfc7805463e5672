import { LRUCache } from "lru-cache";
import type { AccountKey, Source } from "../../../model/change.js";
import type { Decision } from "../../../model/routing.js";
import { cacheBudgets } from "../../../settings/budgets.js";
import type { Parts } from "../../core/parts.js";
import { breakEvenRate, type Costs } from "./break-even.js";
import { Governor } from "./governor.js";
import { decide, type Policy } from "./policy.js";
import { Rate } from "./rate.js";

const SOURCE_BYTES = 320;

export interface PostingSource extends Source {
  postsPerMinute: number;
}

type Load = Pick<PostingSource, "followers" | "postsPerMinute">;

/** By the pushes that each would cost. A celebrity that has gone quiet still ranks above a small account that has. */
export function heavierFirst(a: Load, b: Load): number {
  const cost = ({ followers, postsPerMinute }: Load): number => followers * Math.max(postsPerMinute, 0.01);
  return cost(b) - cost(a);
}

/** Gathers what the policy needs to know. Every process sees every post in the log, so all see the same rates. */
export class Router {
  /** Timeline reads a minute on other processes that share this one's cache. */
  peerReadsPerMinute = 0;
  private readonly sources: LRUCache<AccountKey, { source: Source; rate: Rate }>;
  private readonly governor: Governor;
  private readonly rates = {
    posts: new Rate(),
    reached: new Rate(),
    reads: new Rate(),
    tried: new Rate(),
    written: new Rate(),
  };
  private readonly counted = { reads: 0, tried: 0, written: 0 };
  private accounts = 0;

  constructor(
    private readonly parts: Pick<Parts, "settings" | "clock" | "counters">,
    private readonly costs: Costs,
  ) {
    const maxSize = cacheBudgets(parts.settings).postingRates;
    this.sources = new LRUCache({ maxSize, sizeCalculation: () => SOURCE_BYTES });
    this.governor = new Governor(parts.settings.lagObjective);
  }

  sawPost(source: Source, timeMs: number): void {
    const rate = this.sources.get(source.key)?.rate ?? new Rate();
    rate.add(1, timeMs);
    this.sources.set(source.key, { source, rate });
    this.rates.posts.add(1, timeMs);
    if (source.followers <= this.parts.settings.threshold) this.rates.reached.add(source.followers, timeMs);
    this.accounts = Math.max(this.accounts, source.key);
  }

  /** Tells the governor how long jobs have waited. `override` is the threshold that an operator has stored, if any. */
  sawLag(override: number | undefined, lagMs: number): void {
    const { strategy, threshold } = this.parts.settings;
    if (strategy === "hybrid") this.governor.observe(lagMs, override ?? threshold, performance.now());
  }

  /** The policy as of now. Asking does not move it. */
  policy(override: number | undefined): Policy {
    const { strategy, prolificRate, routeByCost, threshold: setting } = this.parts.settings;
    const threshold = override ?? setting;
    const effectiveThreshold = this.governor.apply(threshold);
    return {
      strategy,
      threshold,
      effectiveThreshold,
      prolificRate,
      breakEvenRate: routeByCost ? this.breakEven() : Infinity,
    };
  }

  decide(policy: Policy, { key, followers, pin }: Source, pulled: boolean): Decision {
    const postsPerMinute = this.sources.peek(key)?.rate.perMinute(this.parts.clock()) ?? 0;
    return decide(policy, { followers, postsPerMinute, pin, pulled });
  }

  /** Of the sources that have posted since this process started, those whose pushes would cost most. */
  heaviest(limit: number): PostingSource[] {
    const nowMs = this.parts.clock();
    let heaviest: PostingSource[] = [];
    this.sources.forEach(({ source, rate }) => {
      heaviest.push({ ...source, postsPerMinute: rate.perMinute(nowMs) });
      if (heaviest.length >= 8 * limit) heaviest = heaviest.sort(heavierFirst).slice(0, limit);
    });
    return heaviest.sort(heavierFirst).slice(0, limit);
  }

  private breakEven(): number {
    const { rates, counted } = this;
    const { counters } = this.parts;
    const nowMs = this.parts.clock();
    const totals = {
      reads: counters.inboxHits + counters.rebuilds,
      tried: counters.inboxesTried,
      written: counters.inboxWrites,
    };
    for (const name of ["reads", "tried", "written"] as const) {
      rates[name].add(totals[name] - counted[name], nowMs);
      counted[name] = totals[name];
    }
    const traffic = {
      accounts: this.accounts,
      posts: rates.posts.perMinute(nowMs),
      followersReached: rates.reached.perMinute(nowMs),
      activeShare: (rates.written.perMinute(nowMs) + 1) / (rates.tried.perMinute(nowMs) + 1),
      timelineReads: rates.reads.perMinute(nowMs) + this.peerReadsPerMinute,
    };
    return breakEvenRate(traffic, this.costs);
  }
}
