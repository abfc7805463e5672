import { LATENCY_BOUNDS_MS } from "../../../model/limits.js";
import type { Activity, Latency } from "../../../model/status.js";

export type RequestKind = keyof Activity["latency"];

/** One route's requests. Counting is on the path of every page, so it is a few comparisons and two additions. */
export class RouteTimings implements Latency {
  readonly buckets: number[] = new Array(LATENCY_BOUNDS_MS.length + 1).fill(0);
  sumMs = 0;
  /** By HTTP status. */
  readonly failures = new Map<number, number>();

  constructor(
    readonly method: string,
    readonly path: string,
    readonly kind: RequestKind | undefined,
  ) {}

  observe(tookMs: number, failure?: number): void {
    if (failure) this.failures.set(failure, (this.failures.get(failure) ?? 0) + 1);
    let bucket = 0;
    while (bucket < LATENCY_BOUNDS_MS.length && tookMs > (LATENCY_BOUNDS_MS[bucket] as number)) bucket++;
    (this.buckets[bucket] as number)++;
    this.sumMs += tookMs;
  }
}

export function sumLatencies(parts: readonly Latency[]): Latency {
  const add = (pick: (part: Latency) => number | undefined): number =>
    parts.reduce((sum, part) => sum + (pick(part) ?? 0), 0);
  return {
    buckets: Array.from({ length: LATENCY_BOUNDS_MS.length + 1 }, (_, at) =>
      add(({ buckets }) => buckets[at]),
    ),
    sumMs: add(({ sumMs }) => sumMs),
  };
}

export function byKind(latencyOf: (kind: RequestKind) => Latency): Activity["latency"] {
  return { timeline: latencyOf("timeline"), read: latencyOf("read"), write: latencyOf("write") };
}

/** The requests that this process has served, by route template. */
export class Requests {
  readonly routes = new Map<string, RouteTimings>();
  /** Refused for lack of room, by what there were too many of. */
  readonly shed = { requests: 0, pipelined: 0, bodies: 0, answers: 0 };
  /** Tokens' calls that were refused, by which of its account's limits each met. */
  readonly limited = { work: 0, calls: 0, writes: 0 };

  of(method: string, path: string, kind: RequestKind | undefined): RouteTimings {
    const timings = this.routes.get(`${method} ${path}`) ?? new RouteTimings(method, path, kind);
    this.routes.set(`${method} ${path}`, timings);
    return timings;
  }

  latency(): Activity["latency"] {
    return byKind((kind) => sumLatencies([...this.routes.values()].filter((route) => route.kind === kind)));
  }
}
