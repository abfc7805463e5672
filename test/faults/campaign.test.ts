import { describe, it } from "vitest";
import { describeWith } from "../support/servers/available.js";
import { runCampaign } from "./campaign/campaign.js";
import { DEPLOYMENTS } from "./campaign/rigs.js";

const PLAN = { operations: 2_000, faults: 3, seed: 1, latency: 2 };

// Starting Kafka and SQS alone would outlast it. faults.test.ts puts the same clients on those.
const { embedded = [], postgres = [], redis = [] } = DEPLOYMENTS;

describe.concurrent("a short fault campaign", () => {
  for (const [name, parts] of Object.entries({ embedded, postgres, redis })) {
    describeWith(
      parts.flatMap(({ needs }) => needs),
      name,
      () => {
        it("loses nothing, leaks nothing and leaves no queue stuck", async ({ expect }) => {
          const { operations, faults, failures } = await runCampaign(name, PLAN);
          if (failures.length > 0) throw failures[0];
          expect(operations).toBeGreaterThanOrEqual(PLAN.operations);
          expect(Object.keys(faults).length).toBeGreaterThan(1);
        });
      },
    );
  }
});
