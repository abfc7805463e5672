import { LATENCY_BOUNDS_MS } from "../src/model/limits.js";
import type { Activity, Status } from "../src/model/status.js";
import { duration, percent, short, whole } from "./format.js";

/** How fast a counter grew lately, a second, over all processes. */
export type Rate = (counter: (activity: Activity) => number) => number;

export interface Line {
  label: string;
  /** A colour of the style sheet. */
  colour: "push" | "pull" | "first" | "second";
  /** Null when there was nothing to measure. */
  read(rate: Rate, status: Status): number | null;
}

export interface Measure {
  title: string;
  about: string;
  format(value: number): string;
  /** The axis reaches at least this high, so that noise near zero looks like noise. */
  leastTop: number;
  /** The axis never goes past `leastTop`. */
  capped?: true;
  lines: Line[];
}

/** Each process is compared with itself, so one that joins, leaves or restarts makes no spike. */
export function rateBetween(earlier: Status, later: Status): Rate {
  return (counter) => {
    let sum = 0;
    for (const now of later.processes) {
      const then = earlier.processes.find(({ id }) => id === now.id);
      const seconds = then ? (Date.parse(now.reportedAt) - Date.parse(then.reportedAt)) / 1_000 : 0;
      if (then && seconds > 0) sum += (counter(now.activity) - counter(then.activity)) / seconds;
    }
    return sum;
  };
}

/** Of timeline pages, taking requests to be spread evenly within a bucket. */
export function latencyMs(rate: Rate, quantile: number): number | null {
  const bounds = [0, ...LATENCY_BOUNDS_MS];
  const buckets = bounds.map((_, at) => rate(({ latency }) => latency.timeline.buckets[at] ?? 0));
  let wanted = quantile * buckets.reduce((sum, count) => sum + count);
  for (const [at, count] of buckets.entries()) {
    const low = bounds[at] as number;
    if (count > 0 && wanted <= count) return low + ((bounds[at + 1] ?? low) - low) * (wanted / count);
    wanted -= count;
  }
  return null;
}

const ratio = (part: number, all: number): number | null => (all > 0 ? part / all : null);
const hitRate = (misses: number, all: number): number | null => ratio(100 * Math.max(0, all - misses), all);
const line = (label: string, colour: Line["colour"], read: Line["read"]): Line => ({ label, colour, read });

export const MEASURES: Measure[] = [
  {
    title: "Posts a second",
    about: "By route: written to followers' inboxes, or left for their reads to fetch",
    format: short,
    leastTop: 2,
    lines: [
      line("pushed", "push", (rate) => rate((a) => a.postsPushed)),
      line("pulled", "pull", (rate) => rate((a) => a.postsPulled)),
    ],
  },
  {
    title: "Reads a second",
    about: "Reads of a timeline's inbox, and those that had to build it first",
    format: short,
    leastTop: 2,
    lines: [
      line("all", "first", (rate) => rate((a) => a.inboxHits + a.rebuilds)),
      line("rebuilds", "second", (rate) => rate((a) => a.rebuilds)),
    ],
  },
  {
    title: "Timeline latency",
    about: "The time that the server takes to answer with a page",
    format: duration,
    leastTop: 1,
    lines: [
      line("median", "first", (rate) => latencyMs(rate, 0.5)),
      line("p99", "second", (rate) => latencyMs(rate, 0.99)),
    ],
  },
  {
    title: "Cache hits",
    about: "Reads that found their inbox, and posts that were found in memory",
    format: percent,
    leastTop: 100,
    capped: true,
    lines: [
      line("inboxes", "first", (rate) =>
        hitRate(
          rate((a) => a.rebuilds),
          rate((a) => a.inboxHits + a.rebuilds),
        ),
      ),
      line("posts", "second", (rate) =>
        hitRate(
          rate((a) => a.postLoads),
          rate((a) => a.postLookups),
        ),
      ),
    ],
  },
  {
    title: "Write amplification",
    about: "Inbox writes for each post, pushed or pulled",
    format: short,
    leastTop: 2,
    lines: [
      line("writes a post", "push", (rate) =>
        ratio(
          rate((a) => a.inboxWrites),
          rate((a) => a.postsPushed + a.postsPulled),
        ),
      ),
    ],
  },
  {
    title: "Fan-out lag",
    about: "How long the oldest change in each lane has waited. Pages are exact meanwhile",
    format: duration,
    leastTop: 100,
    lines: [
      line("light lane", "first", (_, { lanes }) => lanes.light.lagSeconds * 1_000),
      line("heavy lane", "second", (_, { lanes }) => lanes.heavy.lagSeconds * 1_000),
    ],
  },
  {
    title: "Fan-out depth",
    about: "Changes that are waiting in each lane",
    format: short,
    leastTop: 10,
    lines: [
      line("light lane", "first", (_, { lanes }) => lanes.light.depth),
      line("heavy lane", "second", (_, { lanes }) => lanes.heavy.depth),
    ],
  },
  {
    title: "Effective threshold",
    about: "With more followers than this an author is pulled. It falls while fan-out is behind",
    format: whole,
    leastTop: 10,
    lines: [line("followers", "pull", (_, { routing }) => routing.effectiveThreshold)],
  },
];
