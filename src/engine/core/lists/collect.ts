import { setImmediate } from "node:timers/promises";
import { LARGEST_STRETCH, LIMITS } from "../../../model/limits.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { Reading } from "../reads/reading.js";
import { POSTS_PER_BATCH } from "../rules/admit.js";

/** What one page may look at before it comes back short: so many posts, and so many bytes of their rows. */
export class Scan {
  posts = 0;
  private readonly startBytes: number;

  constructor(private readonly reading: Reading) {
    this.startBytes = reading.bytesJudged;
  }

  get spent(): boolean {
    return this.posts >= LIMITS.scannedPosts || this.bytes >= LIMITS.scannedBytes;
  }

  /** How many posts to take next: as many as are wanted, unless posts like those so far would pass the budget. */
  stretch(wanted: number): number {
    const { posts, bytes } = this;
    const affordable = bytes === 0 ? wanted : Math.ceil(((LIMITS.scannedBytes - bytes) * posts) / bytes);
    return Math.min(LARGEST_STRETCH, wanted, affordable);
  }

  /** Counts a stretch that did not fill the page. Once the scan is long, other requests get a turn. */
  passed(posts: number): Promise<void> | undefined {
    this.posts += Math.max(1, posts);
    return this.posts > POSTS_PER_BATCH ? Stopwatch.across(setImmediate()) : undefined;
  }

  private get bytes(): number {
    return this.reading.bytesJudged - this.startBytes;
  }
}
