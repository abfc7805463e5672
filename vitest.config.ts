import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const LONGEST = /test\/(scenarios|faults|model|events|contracts\/queue)/;

/** The longest files start first, so that none is left running alone at the end. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLong = ({ moduleId }: TestSpecification): number => Number(LONGEST.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/compiled.ts",
    isolate: false,
    setupFiles: "test/support/after-each-file.ts",
    // Most files spend their time waiting for servers, so two cores can carry more than two of them.
    maxWorkers: Math.max(5, availableParallelism() - 1),
    sequence: { sequencer: LongestFirst },
    // Generous, so that a timeout means a hang and never a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
