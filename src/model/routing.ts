export const ROUTES = ["push", "pull"] as const;
export type Route = (typeof ROUTES)[number];

/** "Pin" means something else in most products, so the refusal says what it means here. */
export const NOT_A_ROUTE =
  'must be "push" or "pull": pin fixes how an account\'s posts are delivered, and does not pin a post to a profile';

export const STRATEGIES = ["hybrid", ...ROUTES] as const;
export type Strategy = (typeof STRATEGIES)[number];

/**
 * - `strategy`, `pinned`: an operator said so.
 * - `celebrity`: more followers than the threshold.
 * - `prolific`: posts faster than the prolific rate, to enough followers for that to cost.
 * - `cost`: under heavy writing, its followers read too seldom for pushing to pay.
 * - `backlog`: more followers than the threshold as it has been lowered, while fan-out is behind.
 */
export const REASONS = [
  "ordinary",
  "strategy",
  "pinned",
  "celebrity",
  "prolific",
  "cost",
  "backlog",
] as const;

export interface Decision {
  route: Route;
  reason: (typeof REASONS)[number];
}
