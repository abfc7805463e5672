import type { AccountKey } from "../../model/change.js";
import type { Signals } from "../../model/types.js";
import type { Settings } from "../../settings/definitions.js";
import type { Shown } from "../rules/admit.js";

/** A reply or a repost takes more than a tap. */
const REACTIONS_PER_ANSWER = 2;
/** Decay alone would let one author fill a page whenever the others' posts are a few days older. */
const LONGEST_RUN = 2;

export interface Candidate {
  post: Shown;
  signals: Signals;
  engagement: number;
  affinity: number;
  /** Base 2. The score itself rounds to 0 for old posts, which would leave them in no order. */
  logScore: number;
  /** How many of its author's posts score higher. */
  outscoredBy: number;
}

export function toCandidate(settings: Settings, post: Shown, signals: Signals): Candidate {
  const { reactions, replies, reposts, interactions, ageMs } = signals;
  const engagement =
    settings.rankEngagement * Math.log2(1 + reactions + REACTIONS_PER_ANSWER * (replies + reposts));
  const affinity = settings.rankAffinity * Math.log2(1 + interactions);
  const logScore = Math.log2(1 + engagement + affinity) - ageMs / settings.rankHalfLife;
  return { post, signals, engagement, affinity, logScore, outscoredBy: 0 };
}

const bestFirst = (a: Candidate, b: Candidate): number =>
  b.logScore - a.logScore || (a.post.id < b.post.id ? 1 : -1);

/** In place: where an author would have too many in a row, the best post by another moves up. */
function breakRuns(ranked: Candidate[]): void {
  let run = 0;
  for (let at = 0, author: AccountKey | undefined; at < ranked.length; at++) {
    if (run === LONGEST_RUN) {
      let other = at;
      while (ranked[other]?.post.author === author) other++;
      if (other === ranked.length) return;
      if (other > at) ranked.splice(at, 0, ...ranked.splice(other, 1));
    }
    const next = (ranked[at] as Candidate).post.author;
    run = next === author ? run + 1 : 1;
    author = next;
  }
}

/** Orders candidates in place, lowering the score of each author's second best post, third best, and so on. */
export function rankBuiltIn({ rankAuthorDecay }: Settings, candidates: Candidate[]): Candidate[] {
  candidates.sort(bestFirst);
  const logDecay = Math.log2(rankAuthorDecay);
  const seen = new Map<AccountKey, number>();
  for (const candidate of candidates) {
    const before = seen.get(candidate.post.author) ?? 0;
    seen.set(candidate.post.author, before + 1);
    candidate.outscoredBy = before;
    if (before > 0) candidate.logScore += before * logDecay;
  }
  candidates.sort(bestFirst);
  if (rankAuthorDecay < 1) breakRuns(candidates);
  return candidates;
}
