import { describe, it } from "vitest";

/** Something that a suite cannot run without. */
export interface Need {
  name: string;
  /** What to tell someone who lacks it, such as "Install it with `apt-get install redis-server`." */
  howToGet: string;
  /** Finds or fetches it. Rejects if it cannot be had. */
  obtain(): Promise<unknown>;
}

/**
 * A suite that needs real servers. They are fetched while tests are collected, where no timeout runs.
 * If one cannot be had the suite is skipped with the way to get it, or fails under `CI=true`.
 */
export function describeWith(needs: readonly Need[], name: string, body: () => void | Promise<void>): void {
  describe(name, async () => {
    const lacking = (await Promise.all(needs.map(whyLacking))).filter(Boolean).join(" ");
    if (!lacking) return body();
    it(`needs ${needs.map((need) => need.name).join(", ")}`, ({ skip }) => {
      if (process.env.CI === "true") throw new Error(lacking);
      console.warn(`Skipped "${name}". ${lacking}`);
      skip(lacking);
    });
  });
}

async function whyLacking(need: Need): Promise<string | undefined> {
  try {
    await need.obtain();
    return undefined;
  } catch (error) {
    return `${need.name} cannot be had: ${(error as Error).message.trim()}. ${need.howToGet}`;
  }
}
