import type { DeadLetter, OperatorApi } from "../model/status.js";
import { path, query } from "./encode.js";
import type { Send } from "./transport.js";

export function operationMethods(send: Send): OperatorApi {
  return {
    status: () => send("GET", "v1/status"),
    pin: async (account, route) => send("PUT", path`v1/accounts/${account}/pin`, { route }),
    unpin: async (account) => send("DELETE", path`v1/accounts/${account}/pin`),
    setThreshold: (threshold) => send("PUT", "v1/routing/threshold", { threshold }),
    resetThreshold: () => send("DELETE", "v1/routing/threshold"),
    setDefaultPrivate: (defaultPrivate) => send("PUT", "v1/default-private", { defaultPrivate }),
    warm: async (account) => send("POST", path`v1/accounts/${account}/timeline/warm`),
    deadLetters: async (options) =>
      (await send<{ items: DeadLetter[] }>("GET", `v1/dead-letters${query(options)}`)).items,
    replayDeadLetters: async (ids) =>
      (await send<{ replayed: number }>("POST", "v1/dead-letters/replay", { ids })).replayed,
    verify: (options = {}) => send("POST", "v1/verify", options),
  };
}
