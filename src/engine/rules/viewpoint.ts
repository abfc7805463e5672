// Who a read is for. A caller that does not say is taken for a visitor, so that forgetting it never shows too much.
import { FanlineError } from "../../model/errors.js";

export interface Viewpoint {
  viewer?: string | null | undefined;
  unrestricted?: boolean | undefined;
}

/** Whose rules apply, as `Readers.read` takes it: an account's, with null a visitor's, or with undefined none. */
export function rulesOf({ viewer, unrestricted }: Viewpoint): string | null | undefined {
  if (!unrestricted) return viewer ?? null;
  if (viewer === undefined) return undefined;
  throw new FanlineError("invalid_input", "Pass viewer or unrestricted, not both");
}

/** The same for a question that the application may ask of any account without saying more. */
export function askerOf(viewpoint: Viewpoint): string | null | undefined {
  return isUnstated(viewpoint) ? undefined : rulesOf(viewpoint);
}

export function isUnstated({ viewer, unrestricted }: Viewpoint): boolean {
  return viewer === undefined && !unrestricted;
}

/** In place of an empty answer or a 404, which a backend that named no viewer would take for the truth. */
export function closedToVisitors(what: "post" | "account"): FanlineError {
  return new FanlineError(
    "forbidden",
    `This ${what} is closed to visitors. Pass viewer, for what one account may see (or, with null or an empty ` +
      "value, a visitor), or unrestricted: true, for everything",
  );
}

export function requireOwner(account: string, viewpoint: Viewpoint, what: string): void {
  const asker = askerOf(viewpoint);
  if (asker !== undefined && asker !== account) {
    throw new FanlineError("forbidden", `Only ${JSON.stringify(account)} may read its ${what}`);
  }
}
