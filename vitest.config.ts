import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Most files spend their time waiting for servers, so two cores can carry more than two of them.
    maxWorkers: Math.max(4, availableParallelism() - 1),
    // Generous, so that a timeout means a hang and never a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
