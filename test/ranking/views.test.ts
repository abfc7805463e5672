// Ranked order and stories. One file, so that each server starts once.
import { storyTests } from "../stories/stories.js";
import { describeOn, REDIS, SQLITE } from "../support/deployments.js";
import { pagingTests } from "./paging.js";
import { permutationTests } from "./permutations.js";
import { scoreTests } from "./scores.js";

describeOn([SQLITE, REDIS], (deployment) => {
  scoreTests(deployment);
  pagingTests(deployment);
  storyTests(deployment);
  permutationTests(deployment);
});
