// One file, so that each server starts once.
import { DEPLOYMENTS, describeOn, VALKEY } from "../support/deployments.js";
import { cacheScenarios } from "./caches.js";
import { demotionScenarios } from "./demotion.js";
import { epochScenarios } from "./epochs.js";
import { erasureScenarios } from "./erasure.js";
import { fanOutScenarios } from "./fan-out.js";
import { interleavingScenarios } from "./interleavings.js";
import { pagingScenarios } from "./paging.js";
import { restoreScenarios } from "./restores.js";
import { visibilityScenarios } from "./visibility.js";

// Valkey takes the same commands as Redis, which its contract and model tests show.
const DISTINCT = DEPLOYMENTS.filter((deployment) => deployment !== VALKEY);

describeOn(DISTINCT, (deployment) => {
  fanOutScenarios(deployment);
  visibilityScenarios(deployment);
  erasureScenarios(deployment);
  demotionScenarios(deployment);
  // A queue only tells workers of their jobs, and has no part in the rest.
  if (deployment.queued) return;
  cacheScenarios(deployment);
  pagingScenarios(deployment);
  interleavingScenarios(deployment);
  restoreScenarios(deployment);
  if (deployment.shared) epochScenarios(deployment);
});
