import type { UnitCosts } from "./costs.js";

/** Written by `npm run bench -- unit-costs`. */
export const UNIT_COSTS: UnitCosts = {
  machine: "2 × AMD EPYC",
  cpu: {
    read: { server: 54.6, redis: 10.6, postgres: 13.3 },
    uncachedPage: { server: 130, redis: 1.62, postgres: 65 },
    rebuiltFollow: { server: 2.2, redis: 0.38, postgres: 4.24 },
    post: { server: 148, worker: 46.6, redis: 3.15, postgres: 85 },
    tail: { server: 11.4, postgres: 2 },
    follower: { worker: 1.17, redis: 0.402, postgres: 1.04 },
    delivery: { worker: 0.487, redis: 0.715 },
  },
  orderedPostsPerSecond: 27200,
  redisBytes: { inbox: 0, packedId: 4.73, note: 12.2 },
  postgresBytes: { account: 1030, follow: 222, post: 474, loggedPost: 77.8 },
};
