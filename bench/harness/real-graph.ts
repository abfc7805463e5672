import { readFile } from "node:fs/promises";
import { gunzipSync } from "node:zlib";
import { Workload, type WorkloadOptions } from "../../src/workload/workload.js";

/**
 * Follows from an edge list, with generated posts and traffic. Accounts are numbered from the most followed down.
 * It shares no code with the importer, so that it can check it.
 */
export class RealGraph extends Workload {
  private constructor(
    options: WorkloadOptions,
    /** By account number, as the file has them. */
    readonly names: string[],
    private readonly lists: number[][],
  ) {
    super(options);
  }

  static async read(file: string, options: WorkloadOptions): Promise<RealGraph> {
    const bytes = await readFile(file);
    const lines = (file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString().split("\n");
    const following = new Map<string, Set<string>>();
    const followers = new Map<string, number>();
    for (const [at, line] of lines.entries()) {
      if (/^\s*([#%]|$)/.test(line)) continue;
      const [follower, followee, extra] = line.trim().split(/[\s,]+/);
      if (!follower || !followee || extra)
        throw new Error(`Line ${at + 1} of ${file} is not a follower and a followee`);
      const followed = following.get(follower) ?? new Set();
      if (follower === followee || followed.has(followee)) continue;
      following.set(follower, followed.add(followee));
      followers.set(follower, followers.get(follower) ?? 0).set(followee, (followers.get(followee) ?? 0) + 1);
    }
    if (followers.size === 0) throw new Error(`${file} has no follows`);
    const names = [...followers].sort(([, a], [, b]) => b - a).map(([name]) => name);
    const numbers = new Map(names.map((name, at) => [name, at]));
    const lists = names.map((name) =>
      Array.from(following.get(name) ?? [], (other) => numbers.get(other) as number),
    );
    return new RealGraph({ ...options, accounts: names.length }, names, lists);
  }

  override followees(account: number): number[] {
    return this.lists[account] ?? [];
  }
}
