import { z } from "zod";
import { parse, parseAccount } from "../../../model/parse.js";
import { NOT_A_ROUTE, ROUTES } from "../../../model/routing.js";
import type { Operation } from "../../core/commit/needs.js";

// An operator's choices live in the database, so they reach every process at once and outlive restarts.

/** Null lets the policy decide again. */
export function pinOperation(account: unknown, route: unknown): Operation<void> {
  const name = parseAccount(account);
  const pin = parse(z.enum(ROUTES, NOT_A_ROUTE).nullable(), route, "route");
  return {
    size: 1,
    declare: (needs) => needs.account(name),
    apply: (draft) => draft.putAccount({ ...draft.account(name), pin }),
  };
}

/** Null goes back to each process's own setting. */
export function thresholdOperation(value: unknown): Operation<void> {
  const expected = "must be a whole number, 0 or more, or null";
  const threshold = parse(z.int(expected).min(0, expected).nullable(), value, "threshold");
  return { size: 1, declare() {}, apply: (draft) => draft.setThreshold(threshold) };
}
