import type { Score, Signals } from "../../../model/explanation.js";
import type { PostId } from "../../../model/post-id.js";
import type { Scorer } from "../../../model/timeline.js";
import type { ListRead } from "../../core/lists/post-walks.js";
import type { Parts } from "../../core/parts.js";
import { nextInTime } from "../stories/time-order.js";
import { type Ranked, rankBuiltIn, toCandidate } from "./built-in.js";
import { CustomScorer, type Fallback } from "./custom-scorer.js";
import { signalsOf } from "./signals.js";

export interface Ranking {
  /** Best first. */
  candidates: (Ranked & { custom?: number })[];
  /** Where the posts that are older than the window begin. */
  below: PostId;
}

/** Orders the newest posts of a list. */
export class Ranker {
  private readonly custom: CustomScorer | undefined;

  constructor(
    private readonly parts: Pick<Parts, "settings" | "clock" | "logger">,
    scorer: Scorer | undefined,
  ) {
    this.custom = scorer && new CustomScorer(parts, scorer);
  }

  async rank(read: ListRead): Promise<Ranking | Fallback> {
    const { settings, clock } = this.parts;
    const { posts, below } = await nextInTime(read, read.query.below, settings.rankWindow);
    if (posts.length === 0) return { candidates: [], below };
    const signals = await signalsOf(read.reading, posts, clock());
    const candidates = posts.map((post, at) => toCandidate(settings, post, signals[at] as Signals));
    if (!this.custom) return { candidates: rankBuiltIn(settings, candidates), below };

    const scores = await this.custom.score(read.reading, candidates);
    if (typeof scores === "string") return scores;
    const scored = candidates.map((candidate, at) => ({ ...candidate, custom: scores[at] as number }));
    return { candidates: scored.sort((a, b) => b.custom - a.custom), below };
  }

  /** Undefined for a post that is older than the window, or if the page would fall back to time order. */
  async scoreOf(read: ListRead, id: PostId): Promise<Score | undefined> {
    const ranking = await this.rank(read);
    if (typeof ranking === "string") return undefined;
    const at = ranking.candidates.findIndex(({ post }) => post.id === id);
    const candidate = ranking.candidates[at];
    if (!candidate) return undefined;
    const { rankHalfLife, rankAuthorDecay } = this.parts.settings;
    const { custom, logScore, engagement, affinity, signals, outscoredBy } = candidate;
    return {
      rank: at + 1,
      total: custom ?? 2 ** logScore,
      engagement,
      affinity,
      recency: 2 ** (-signals.ageMs / rankHalfLife),
      diversity: rankAuthorDecay ** outscoredBy,
      scorer: custom === undefined ? "built_in" : "custom",
      signals,
    };
  }
}
