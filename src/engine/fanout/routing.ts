export interface RoutingPolicy {
  strategy: "hybrid" | "push" | "pull";
  /** Under `hybrid`, a source with more followers than this is pulled. */
  threshold: number;
}

/** Either answer gives the same pages. It decides only whether writers or readers pay. */
export function route({ strategy, threshold }: RoutingPolicy, followers: number): "push" | "pull" {
  if (strategy !== "hybrid") return strategy;
  return followers > threshold ? "pull" : "push";
}
