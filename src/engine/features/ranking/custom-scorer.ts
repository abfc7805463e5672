import type { AccountPrincipal } from "../../../model/principal.js";
import { LONGEST_TIMER_MS } from "../../../model/retry.js";
import type { Scorer, ScorerCandidate, Scores, TimelinePage } from "../../../model/timeline.js";
import type { Post } from "../../../model/types.js";
import type { Parts } from "../../core/parts.js";
import type { Shown } from "../../core/reads/admit.js";
import { Facts } from "../../core/reads/facts.js";
import { postJson } from "../../core/reads/present.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Ranked } from "./built-in.js";

export type Fallback = NonNullable<TimelinePage["fallback"]>;

const LOG_EVERY_MS = 60_000;
const LATE = Symbol("late");

/** A copy, so nothing that a scorer does to it reaches a page or a cache. */
function toPost(reading: Reading, post: Shown, facts: Facts): Post {
  return JSON.parse(postJson(reading, post, facts));
}

function areScores(answer: unknown, count: number): answer is Scores {
  const listed = Array.isArray(answer) || answer instanceof Float32Array || answer instanceof Float64Array;
  return listed && answer.length === count && Array.from(answer).every(Number.isFinite);
}

/** The application's scorer, which can neither fail a page nor hold it up. */
export class CustomScorer {
  private loggedAtMs = -Infinity;
  private unlogged = 0;

  constructor(
    private readonly parts: Pick<Parts, "settings" | "clock" | "logger">,
    private readonly scorer: Scorer,
  ) {}

  async score(reading: Reading, candidates: readonly Ranked[]): Promise<Scores | Fallback> {
    const given = await Facts.gather((facts) =>
      candidates.map(
        ({ post, signals, logScore }): ScorerCandidate => ({
          post: toPost(reading, post, facts),
          signals: { ...signals },
          score: 2 ** logScore,
        }),
      ),
    );
    const { scorer } = this;
    const { account } = reading.principal as AccountPrincipal;
    const { scorerTimeout } = this.parts.settings;
    const waiting = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<typeof LATE>((resolve) => {
      timer = setTimeout(resolve, Math.min(scorerTimeout, LONGEST_TIMER_MS), LATE);
    });
    try {
      const answer: unknown = await Promise.race([
        scorer(given, { account, signal: waiting.signal }),
        deadline,
      ]);
      if (areScores(answer, candidates.length)) return answer;
      if (answer !== LATE)
        return this.fallBack("scorer_failed", "did not return one finite number for each post");
      waiting.abort(new DOMException("The page has stopped waiting for its scores", "TimeoutError"));
      return this.fallBack("scorer_late", `took over ${scorerTimeout} ms (scorerTimeout)`);
    } catch (error) {
      // Only the name, as the message may quote a post.
      return this.fallBack("scorer_failed", `threw ${error instanceof Error ? error.name : typeof error}`);
    } finally {
      clearTimeout(timer);
    }
  }

  private fallBack(fallback: Fallback, cause: string): Fallback {
    const { clock, logger } = this.parts;
    this.unlogged++;
    if (clock() - this.loggedAtMs >= LOG_EVERY_MS) {
      logger.warn({ fallback, pages: this.unlogged }, `The scorer ${cause}; the page is in time order`);
      this.loggedAtMs = clock();
      this.unlogged = 0;
    }
    return fallback;
  }
}
