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

/** Most signals are 0, and a page takes three logarithms for each post. */
const log2OnePlus = (value: number): number => (value === 0 ? 0 : Math.log2(1 + value));

export function toCandidate(settings: Settings, post: Shown, signals: Signals): Candidate {
  const { reactions, replies, reposts, interactions, ageMs } = signals;
  const engagement =
    settings.rankEngagement * log2OnePlus(reactions + REACTIONS_PER_ANSWER * (replies + reposts));
  const affinity = settings.rankAffinity * log2OnePlus(interactions);
  const logScore = log2OnePlus(engagement + affinity) - ageMs / settings.rankHalfLife;
  return { post, signals, engagement, affinity, logScore, outscoredBy: 0 };
}

/** Counts pairs within each author's posts, which are few: cheaper than sorting the whole window once more. */
function countBetterPosts(candidates: readonly Candidate[]): void {
  const byAuthor = new Map<AccountKey, Candidate[]>();
  for (const candidate of candidates) {
    const newer = byAuthor.get(candidate.post.author) ?? [];
    for (const other of newer) (other.logScore < candidate.logScore ? other : candidate).outscoredBy++;
    if (newer.push(candidate) === 1) byAuthor.set(candidate.post.author, newer);
  }
}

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

/** Orders candidates, given newest first, in place. An author's second best post loses some score, its third more. */
export function rankBuiltIn({ rankAuthorDecay }: Settings, candidates: Candidate[]): Candidate[] {
  countBetterPosts(candidates);
  const logDecay = Math.log2(rankAuthorDecay);
  for (const candidate of candidates) {
    if (candidate.outscoredBy > 0) candidate.logScore += candidate.outscoredBy * logDecay;
  }
  // A sign is a small integer, where a difference would be boxed at each comparison.
  candidates.sort((a, b) => (a.logScore > b.logScore ? -1 : a.logScore < b.logScore ? 1 : 0));
  if (rankAuthorDecay < 1) breakRuns(candidates);
  return candidates;
}
