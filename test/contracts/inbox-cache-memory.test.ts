import { describe } from "vitest";
import { MemoryCache } from "../../src/backends/memory/cache.js";
import { inboxCacheContract } from "./inbox-cache.js";

describe("the inbox cache in memory", () => {
  inboxCacheContract((limits) => {
    let nowMs = Date.now();
    return {
      cache: new MemoryCache({ ...limits, budgetBytes: 2 ** 30 }, () => nowMs),
      passTime(ms) {
        nowMs += ms;
      },
    };
  });
});
