import { FanlineError } from "../model/errors.js";
import type { Route } from "./route.js";

/** The engine reads these under the rules of the account `{id}`, whoever asks, and a token must be that account. */
const OWN_RULES = /^\/v1\/accounts\/\{id\}\/(timeline|notifications)\b/;

/**
 * Puts a token's reads under its account's rules: the handler's `query` always has that account as `viewer`. Every
 * route passes through here, and one whose query has no place for a viewer stops the server from starting.
 */
export function underViewer(route: Route): Route {
  if (route.method !== "GET" || route.access === "admin") return route;
  const ownRules = route.access === "owner" && OWN_RULES.test(route.path);
  if (!ownRules && !route.query?.shape.viewer) {
    throw new Error(`Tokens may read ${route.path}, so its query must take a viewer`);
  }
  return {
    ...route,
    handle(call, services) {
      const { actor, query } = call;
      if (actor && query && (query.unrestricted || ("viewer" in query && query.viewer !== actor.account))) {
        const detail = `This token reads only as ${JSON.stringify(actor.account)}`;
        return Promise.reject(new FanlineError("forbidden", detail));
      }
      if (actor && !ownRules) call.query = { ...query, viewer: actor.account };
      return route.handle(call, services);
    },
  };
}
