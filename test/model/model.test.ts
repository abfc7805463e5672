// Random runs against the oracle. A failure prints its seed and path, which replay it:
//   MODEL_SEED=7 MODEL_PATH=12:3 npx vitest run test/model -t "on SQLite"
// MODEL_RUNS sets how many runs each deployment gets. A replay takes the same steps, but the engine's
// timers and the servers keep their own time, so a race may need a few tries.
import fc from "fast-check";
import { it } from "vitest";
import { DEPLOYMENTS, describeOn, SQLITE } from "../support/deployments.js";
import { simulate } from "./simulation.js";
import { runs } from "./steps.js";

const { MODEL_SEED, MODEL_RUNS, MODEL_PATH } = process.env;
const SHRINKING_MS = 10_000;

describeOn(DEPLOYMENTS, (deployment) => {
  const usualRuns = deployment === SQLITE ? 50 : deployment.queued ? 2 : 3;
  const numRuns = Number(MODEL_RUNS ?? usualRuns);
  const seed = Number(MODEL_SEED ?? 1 + DEPLOYMENTS.indexOf(deployment));

  it("gives only answers that the oracle allows", { timeout: 120_000 + numRuns * 5_000 }, async () => {
    let shrinkUntilMs = Infinity;
    const property = fc.asyncProperty(runs, async (run) => {
      // Passing the remaining candidates ends the shrinking, with the smallest failure so far.
      if (Date.now() > shrinkUntilMs) return;
      await simulate(deployment, run).catch((error) => {
        shrinkUntilMs = Math.min(shrinkUntilMs, Date.now() + SHRINKING_MS);
        throw error;
      });
    });
    await fc.assert(property, {
      seed,
      numRuns,
      path: MODEL_PATH,
      unbiased: true,
      includeErrorInReport: true,
    });
  });
});
