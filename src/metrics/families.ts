import type { WebhookCounters } from "../engine/features/notifications/webhooks.js";
import type { Vitals } from "../engine/features/operators/monitor.js";
import type { Requests, RouteTimings } from "../engine/features/operators/requests.js";
import { LATENCY_BOUNDS_MS } from "../model/limits.js";
import { type Counts, countsSchema } from "../model/status.js";

export interface Sample {
  value: number;
  labels?: Record<string, string | number>;
  /** For the parts of a histogram. */
  metricName?: string;
}

export interface Family {
  name: string;
  type: "counter" | "gauge" | "histogram";
  help: string;
  /** How the values of a server's processes make one. */
  aggregator: "sum" | "min" | "max" | "first";
  values: Sample[];
}

const family =
  (type: Family["type"], aggregator: Family["aggregator"] = "sum") =>
  (name: string, help: string, values: number | Sample[]): Family => ({
    name: `fanline_${name}`,
    type,
    help,
    aggregator,
    values: typeof values === "number" ? [{ value: values }] : values,
  });
const [counter, gauge, histogram] = [family("counter"), family("gauge"), family("histogram")];
const [highest, lowest] = [family("gauge", "max"), family("gauge", "min")];

function labelled<Item>(
  label: string,
  items: Record<string, Item | undefined>,
  pick: (item: Item) => number,
): Sample[] {
  return Object.entries(items).flatMap(([name, item]) =>
    item === undefined ? [] : [{ labels: { [label]: name }, value: pick(item) }],
  );
}

export function engineFamilies({ own, lanes, dependencies, pulledSources }: Vitals): Family[] {
  const { activity: counts, openStreams, fansOut } = own.process;
  // The commonest two start at 0, so that `rate` sees their first posts.
  const routed = Object.entries({ "push:ordinary": 0, "pull:celebrity": 0, ...counts.routed }).map(
    ([key, value]) => {
      const [route, reason] = key.split(":") as [string, string];
      return { labels: { route, reason }, value };
    },
  );
  const counted = (name: string, field: Exclude<keyof Counts, "routed">): Family =>
    counter(name, countsSchema.shape[field].description as string, counts[field]);
  return [
    lowest(
      "dependency_up",
      "Whether a dependency answers.",
      labelled("dependency", dependencies, (health) => Number(health === "up")),
    ),
    highest(
      "fanout_lag_seconds",
      "Age of the oldest change that awaits fan-out.",
      labelled("lane", lanes, (lane) => lane.lagSeconds),
    ),
    highest(
      "fanout_queue_depth",
      "Changes that await fan-out.",
      labelled("lane", lanes, (lane) => lane.depth),
    ),
    highest("threshold_followers", "The threshold, stored or from the settings.", own.policy.threshold),
    lowest(
      "effective_threshold_followers",
      "The threshold as lag has lowered it.",
      fansOut ? own.policy.effectiveThreshold : [],
    ),
    highest("pulled_sources", "Accounts with posts that readers have to pull.", pulledSources),
    gauge("open_streams", "Live streams that are open.", openStreams),
    counter("posts_routed_total", "Posts routed, once for each account that carries them.", routed),
    counted("inbox_writes_total", "inboxWrites"),
    counted("inboxes_tried_total", "inboxesTried"),
    counted("demotions_total", "demotions"),
    counted("follower_scans_total", "followerScans"),
    counted("inbox_hits_total", "inboxHits"),
    counted("inbox_rebuilds_total", "rebuilds"),
    counted("store_fallbacks_total", "storeFallbacks"),
    counted("post_lookups_total", "postLookups"),
    counted("post_loads_total", "postLoads"),
  ];
}

/** A ratio cannot be combined, so it is made from counters that have been. */
export function amplificationFamily(families: readonly Family[]): Family {
  const total = (name: string): number =>
    families
      .flatMap((each) => (each.name === `fanline_${name}_total` ? each.values : []))
      .reduce((sum, { value }) => sum + value, 0);
  return gauge(
    "write_amplification_ratio",
    "Inbox writes for each routed post, since the process started.",
    total("inbox_writes") / (total("posts_routed") || 1),
  );
}

export function groupFamilies(answered: number, wanted: number, deaths: number): Family[] {
  return [
    gauge(
      "processes",
      "The server's processes, by whether they answered this scrape.",
      labelled("state", { up: answered, down: wanted - answered }, Number),
    ),
    counter(
      "process_deaths_total",
      "The server's processes that ended, or failed to start, and had to be replaced.",
      deaths,
    ),
  ];
}

/** Without the database these are left out, since 0 would be untrue. */
export function storedFamilies({ stored }: Vitals): Family[] {
  if (!stored) return [];
  const consumers = Object.fromEntries(stored.consumers.map((consumer) => [consumer.name, consumer]));
  return [
    highest(
      "consumer_lag_seconds",
      "Age of the oldest item that a consumer has yet to handle.",
      labelled("consumer", consumers, (each) => each.lagSeconds),
    ),
    highest(
      "consumer_queue_depth",
      "Changes, or webhooks, that a consumer has yet to handle.",
      labelled("consumer", consumers, (each) => each.depth),
    ),
    highest("dead_letters", "Jobs that workers gave up on.", stored.deadLetters),
  ];
}

export function webhookFamily({ webhooksSent, webhooksFailed, webhooksDropped }: WebhookCounters): Family {
  const outcomes = { sent: webhooksSent, failed: webhooksFailed, dropped: webhooksDropped };
  return counter(
    "webhooks_total",
    "Webhooks sent, attempts that failed, and webhooks given up.",
    labelled("outcome", outcomes, Number),
  );
}

const DURATION = "http_request_duration_seconds";

function durationSamples({ method, path: route, buckets, sumMs }: RouteTimings): Sample[] {
  const part = (suffix: string, value: number, more = {}): Sample => ({
    metricName: `fanline_${DURATION}_${suffix}`,
    labels: { method, route, ...more },
    value,
  });
  let requests = 0;
  const cumulative = buckets.map((count, at) => {
    const boundMs = LATENCY_BOUNDS_MS[at];
    requests += count;
    return part("bucket", requests, { le: boundMs === undefined ? "+Inf" : boundMs / 1_000 });
  });
  return requests === 0 ? [] : [...cumulative, part("sum", sumMs / 1_000), part("count", requests)];
}

export function requestFamilies(requests: Requests): Family[] {
  const routes = [...requests.routes.values()];
  const failures = routes.flatMap(({ method, path: route, failures }) =>
    Array.from(failures, ([status, value]) => ({ labels: { method, route, status }, value })),
  );
  return [
    histogram(
      DURATION,
      "Time that admitted requests took, by route template.",
      routes.flatMap(durationSamples),
    ),
    counter("http_request_errors_total", "Admitted requests that failed, by status.", failures),
    counter(
      "http_shed_total",
      "Requests refused with 503 for lack of room.",
      labelled("reason", requests.shed, Number),
    ),
    counter(
      "http_limited_total",
      "Tokens' requests refused with 429, by the limit that their account met.",
      labelled("limit", requests.limited, Number),
    ),
  ];
}
