/** One account. A token makes one, and so does the application when it names a `viewer`. */
export interface AccountPrincipal {
  kind: "account";
  account: string;
  scope: "read" | "write";
  /** The accounts that it may name in a post's `feeds`. */
  feeds: readonly string[];
  /** Its token's times, as far as the token gives them. */
  issuedAtMs?: number;
  expiresAtMs?: number;
}

/**
 * Who a call is made for. The application may do anything. A visitor is somebody who is signed out, and is `assumed`
 * when the application did not say who is reading.
 */
export type Principal = { kind: "application" } | AccountPrincipal | { kind: "visitor"; assumed?: true };

export const APPLICATION: Principal = { kind: "application" };
export const VISITOR: Principal = { kind: "visitor" };

export function readingAs(account: string): AccountPrincipal {
  return { kind: "account", account, scope: "read", feeds: [] };
}
