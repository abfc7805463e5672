import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Generous, so that a timeout means a hang and never a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
