import type { AccountKey } from "../../../model/change.js";
import type { Signals } from "../../../model/explanation.js";
import type { PostId } from "../../../model/post-id.js";
import { subjectOf } from "../../../ports/rows.js";
import type { Settings } from "../../../settings/definitions.js";
import type { Shown } from "../../core/reads/admit.js";

/** A reply or a repost takes more than a tap. */
const REACTIONS_PER_ANSWER = 2;
/** Decay alone would let one author fill a page whenever the others' posts are a few days older. */
const LONGEST_RUN = 2;

export interface Ranked {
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

export function toCandidate(settings: Settings, post: Shown, signals: Signals): Ranked {
  const { reactions, replies, reposts, interactions, ageMs } = signals;
  const engagement =
    settings.rankEngagement * log2OnePlus(reactions + REACTIONS_PER_ANSWER * (replies + reposts));
  const affinity = settings.rankAffinity * log2OnePlus(interactions);
  const logScore = log2OnePlus(engagement + affinity) - ageMs / settings.rankHalfLife;
  return { post, signals, engagement, affinity, logScore, outscoredBy: 0 };
}

/** Counts pairs within each author's posts, which are few: cheaper than sorting the whole window once more. */
function countBetterPosts(candidates: readonly Ranked[]): void {
  const byAuthor = new Map<AccountKey, Ranked[]>();
  for (const candidate of candidates) {
    const newer = byAuthor.get(candidate.post.author) ?? [];
    for (const other of newer) (other.logScore < candidate.logScore ? other : candidate).outscoredBy++;
    if (newer.push(candidate) === 1) byAuthor.set(candidate.post.author, newer);
  }
}

/** In place: where an author would have too many in a row, the best post by another moves up. */
function breakRuns(ranked: Ranked[]): void {
  let run = 0;
  for (let at = 0, author: AccountKey | undefined; at < ranked.length; at++) {
    if (run === LONGEST_RUN) {
      let other = at;
      while (ranked[other]?.post.author === author) other++;
      if (other === ranked.length) return;
      if (other > at) ranked.splice(at, 0, ...ranked.splice(other, 1));
    }
    const next = (ranked[at] as Ranked).post.author;
    run = next === author ? run + 1 : 1;
    author = next;
  }
}

/** A post is ranked once, as the best of itself and its bare reposts. The others of those come after all the rest. */
function splitRepeats(ranked: Ranked[]): [firsts: Ranked[], repeats: Ranked[]] {
  if (!ranked.some(({ post }) => post.original)) return [ranked, []];
  const parts: [Ranked[], Ranked[]] = [[], []];
  const seen = new Set<PostId>();
  for (const candidate of ranked) {
    const subject = subjectOf(candidate.post);
    parts[seen.has(subject) ? 1 : 0].push(candidate);
    seen.add(subject);
  }
  return parts;
}

/** Orders candidates, given newest first. An author's second best post loses some score, its third more. */
export function rankBuiltIn({ rankAuthorDecay }: Settings, candidates: Ranked[]): Ranked[] {
  countBetterPosts(candidates);
  const logDecay = Math.log2(rankAuthorDecay);
  for (const candidate of candidates) {
    if (candidate.outscoredBy > 0) candidate.logScore += candidate.outscoredBy * logDecay;
  }
  // A sign is a small integer, where a difference would be boxed at each comparison.
  candidates.sort((a, b) => (a.logScore > b.logScore ? -1 : a.logScore < b.logScore ? 1 : 0));
  const parts = splitRepeats(candidates);
  if (rankAuthorDecay < 1) for (const part of parts) breakRuns(part);
  return parts[0].concat(parts[1]);
}
