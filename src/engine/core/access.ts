// Who may call an operation, and under whose rules it reads. What a write may touch is in commit/permissions.ts.

import { FanlineError } from "../../model/errors.js";
import {
  type AccountPrincipal,
  APPLICATION,
  type Principal,
  readingAs,
  VISITOR,
} from "../../model/principal.js";
import type { Fields } from "../../model/signature.js";

/**
 * Besides the application, which may call anything:
 * - `reader`: anybody.
 * - `owner`: the account that the input's `account` names.
 * - `writer`: an account with the scope to write. The write itself decides the rest.
 * - `admin`: nobody else.
 */
export type Access = "reader" | "owner" | "writer" | "admin";

/** The options by which the application says who is reading. */
export interface Viewpoint {
  viewer?: string | null | undefined;
  unrestricted?: boolean | undefined;
}

const ASSUMED_VISITOR: Principal = { kind: "visitor", assumed: true };

export function forbid(detail: string): never {
  throw new FanlineError("forbidden", detail);
}

const readsOnlyAs = ({ account }: AccountPrincipal): never =>
  forbid(`This token reads only as ${JSON.stringify(account)}`);

export function requireAccess(access: Access, principal: Principal, input: Fields = {}): void {
  if (principal.kind === "application" || access === "reader") return;
  if (access === "admin") forbid("Only the admin key may do this");
  if (principal.kind === "visitor") forbid("A visitor may not do this");
  if (access === "owner" && principal.account !== input.account) readsOnlyAs(principal);
  if (access === "writer" && principal.scope !== "write")
    forbid('This token can only read; writing takes scope "write"');
}

/**
 * Whose rules a read is under. Only the application can choose. If it does not say, it is taken for a visitor, so that
 * forgetting never shows too much.
 */
export function readerOf(
  principal: Principal,
  { viewer, unrestricted }: Viewpoint,
  unstated = ASSUMED_VISITOR,
): Principal {
  if (principal.kind === "application") {
    if (viewer === undefined) return unrestricted ? principal : unstated;
    if (unrestricted) throw new FanlineError("invalid_input", "Pass viewer or unrestricted, not both");
    return viewer === null ? VISITOR : readingAs(viewer);
  }
  const own = principal.kind === "account" ? principal.account : null;
  if (!unrestricted && (viewer === undefined || viewer === own)) return principal;
  return principal.kind === "account" ? readsOnlyAs(principal) : forbid("A visitor reads only as a visitor");
}

/** As `readerOf`, for what is the account's alone. The application may read that without saying more. */
export function ownerFor(
  principal: Principal,
  input: Viewpoint & { account: string },
  what: string,
): Principal {
  const reader = readerOf(principal, input, APPLICATION);
  if (reader.kind === "application" || isAccount(reader, input.account)) return reader;
  return forbid(`Only ${JSON.stringify(input.account)} may read its ${what}`);
}

export function isAccount(principal: Principal, name: string): boolean {
  return principal.kind === "account" && principal.account === name;
}

export function isAssumed(principal: Principal): boolean {
  return principal.kind === "visitor" && principal.assumed === true;
}

/** Replaces an empty answer or a 404, which a backend that named no viewer would take for the truth. */
export function closedToVisitors(what: "post" | "account"): never {
  forbid(
    `This ${what} is closed to visitors. Pass viewer, for what one account may see (or, with null or an empty ` +
      "value, a visitor), or unrestricted: true, for everything",
  );
}
