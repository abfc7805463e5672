import { isOutage } from "../model/errors.js";
import type { Route } from "./route.js";

/**
 * Refuses a token whose account has been erased. A read is checked once it is done, by the look at the log that it
 * took anyway. The engine checks writes and streams itself.
 */
export function refusingOutlived(route: Route): Route {
  if (route.access === "admin" || route.access === "writer" || route.streams) return route;
  return {
    ...route,
    handle(call, services) {
      const { actor } = call;
      if (!actor) return route.handle(call, services);
      const { tokens } = services.engine;
      if (route.method !== "GET") return tokens.checkNow(actor).then(() => route.handle(call, services));
      return route.handle(call, services).then(
        (answer) => tokens.check(actor)?.then(() => answer) ?? answer,
        async (error: unknown) => {
          // Even a 404 tells something of what the name's new owner may see.
          if (!isOutage(error)) await tokens.check(actor);
          throw error;
        },
      );
    },
  };
}
