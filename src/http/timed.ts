import type { RequestKind, Requests } from "../engine/features/operators/requests.js";
import { FanlineError } from "../model/errors.js";
import { CallerGone } from "./meter/call.js";
import type { Route } from "./route.js";
import { operationRoutes } from "./routes/operations.js";

function kindOf({ method, name, streams }: Route): RequestKind | undefined {
  if (streams || operationRoutes.some((route) => route.name === name)) return undefined;
  return name === "timeline" ? "timeline" : method === "GET" ? "read" : "write";
}

/** A caller that hangs up is no fault of the server's. 499 is what proxies call that. */
function statusOf(error: unknown): number {
  if (error instanceof CallerGone) return 499;
  return error instanceof FanlineError ? error.status : 500;
}

/** The route, with the time that its handler takes and its failures counted. */
export function timed(route: Route, requests: Requests): Route {
  const timings = requests.of(route.method, route.path, kindOf(route));
  const { failures } = timings;
  return {
    ...route,
    handle(call, services) {
      const startMs = performance.now();
      const answer = route.handle(call, services);
      // Beside the caller's own wait and not before it, which would cost every page another turn.
      answer.then(
        () => timings.observe(performance.now() - startMs),
        (error: unknown) => {
          timings.observe(performance.now() - startMs);
          const status = statusOf(error);
          failures.set(status, (failures.get(status) ?? 0) + 1);
        },
      );
      return answer;
    },
  };
}
