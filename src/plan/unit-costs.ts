import type { UnitCosts } from "./costs.js";

/** Written by `npm run bench -- unit-costs`. */
export const UNIT_COSTS: UnitCosts = {
  machine: "2 × AMD EPYC",
  cpu: {
    read: { server: 57.2, redis: 13.3, postgres: 10 },
    uncachedPage: { server: 70.4, redis: 0, postgres: 22.5 },
    rebuiltFollow: { server: 2.52, redis: 0.42, postgres: 3.74 },
    post: { server: 184, worker: 56.4, redis: 3.93, postgres: 145 },
    tail: { server: 13.8, postgres: 0 },
    follower: { worker: 0.818, redis: 0.33, postgres: 0.574 },
    delivery: { server: 0.34, worker: 0.204, redis: 0.561 },
  },
  orderedPostsPerSecond: 26400,
  redisBytes: { inbox: 92.8, packedId: 4.12, note: 11.3 },
  postgresBytes: { account: 705, follow: 219, post: 479, loggedPost: 98.3 },
};
