import type { UnitCosts } from "./costs.js";

/** Written by `npm run bench -- unit-costs`. */
export const UNIT_COSTS: UnitCosts = {
  machine: "2 × AMD EPYC",
  cpu: {
    read: { server: 63.9, redis: 16.1, postgres: 16 },
    uncachedPage: { server: 51.6, redis: 0, postgres: 9 },
    rebuiltFollow: { server: 2.22, redis: 0.306, postgres: 2.99 },
    post: { server: 201, worker: 37.3, redis: 0, postgres: 102 },
    tail: { server: 13.9, postgres: 0 },
    follower: { worker: 0.694, redis: 0.33, postgres: 0.391 },
    delivery: { server: 0.216, worker: 0.898, redis: 0.742 },
  },
  orderedPostsPerSecond: 33500,
  redisBytes: { inbox: 182, packedId: 4.15, note: 11.3 },
  postgresBytes: { account: 414, follow: 219, post: 479, loggedPost: 65.5 },
};
