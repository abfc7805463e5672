import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import { carriersOf, type PostRow } from "../../../ports/rows.js";
import { postsIn } from "../../core/caches/post-caches.js";
import { passesFilters } from "../../core/lists/post-query.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { Shown } from "../../core/reads/admit.js";
import { Facts } from "../../core/reads/facts.js";
import { postJson } from "../../core/reads/present.js";
import { ReadScene } from "../../core/reads/read-scene.js";
import { Reading, StaleReading } from "../../core/reads/reading.js";
import { Viewer } from "../../core/rules/viewer.js";
import { whyBarred, whyHidden, whyLeftOut } from "../../core/rules/visibility.js";
import { EVENT_TYPES, type PostChange } from "./changes.js";
import type { Roster } from "./roster.js";
import { frameAt, type Progress, type Stream } from "./stream.js";

/** Serializing this many bytes of a repost costs one unit of allowance, split among the streams that get it. */
const BYTES_PER_UNIT = 4_096;
/** For judging a repost for one stream, and sending it. */
const UNITS_PER_STREAM = 1 / 4;

const NO_ACCOUNTS: ReadonlySet<AccountKey> = new Set();

/** What a change may mean for one post, and how far a stream has come once it has been told. */
export interface Notice extends Progress {
  change: PostChange;
  id: PostId;
  /** The change is to a post that this one repeats. */
  indirect: boolean;
}

interface Telling {
  /** The streams that were judged, and those of them that get the event. */
  reached: Stream[];
  allowed: Stream[];
  json: string;
  facts: Facts;
}

/** Turns a notice into an event, serialized once, for the streams that the rules allow. */
export class Teller {
  constructor(
    private readonly log: LogFollower,
    private readonly roster: Roster,
  ) {}

  /** Judges each for one of its streams, so that the rows that they all need are loaded together. */
  async preload(notices: readonly Notice[]): Promise<void> {
    if (notices.length < 2) return;
    await Facts.gather((facts) => {
      for (const notice of notices) {
        const post = facts.get(postsIn(this.log.view).outlines, notice.id);
        const stream = post && this.roster.oneFollowing(carriersOf(post));
        if (stream) this.allows(stream, notice.change, post, facts);
      }
    });
  }

  async tell(notice: Notice): Promise<void> {
    const { log, roster } = this;
    const { kind, position } = notice.change;
    const decision = await this.decided(notice);
    if (!decision) return;
    const { reached, allowed, json, facts } = decision;
    const view = facts.latest > log.view.position ? await log.catchUp() : log.view;
    const frame = frameAt(notice, EVENT_TYPES[kind], json);
    const takenAsPublic = new Set(facts.takenAsPublic);
    for (const stream of allowed) {
      if (stream.roster !== roster || stream.has(notice)) continue;
      // As in `Reading.confirm`: words that were written after a block must not be shown under the rules before it.
      const rulesAt = Math.max(position, stream.rulesAt);
      if (
        facts.latest > rulesAt &&
        (view.loadedAt > rulesAt || view.rulesChanged(stream.key, rulesAt, takenAsPublic))
      ) {
        roster.detach(stream, position - 1);
        continue;
      }
      stream.advance(notice);
      if (!stream.sink.send(frame)) roster.detach(stream, position - 1);
    }
    if (!notice.indirect) return;
    const units = UNITS_PER_STREAM + (1 + json.length / BYTES_PER_UNIT) / reached.length;
    for (const stream of reached) roster.charge(stream, units, position);
  }

  /** Undefined if a large post was deleted before its body was loaded. That delete is still to be played. */
  private async decided(notice: Notice): Promise<Telling | undefined> {
    try {
      return await Facts.gather((facts) => this.decide(notice, facts));
    } catch (error) {
      if (error instanceof StaleReading) return undefined;
      throw error;
    }
  }

  private decide(notice: Notice, facts: Facts): Telling {
    const post = facts.get(postsIn(this.log.view).outlines, notice.id);
    // A repost that has been deleted is told by a change of its own.
    if (!post || (notice.indirect && post.json === null))
      return { reached: [], allowed: [], json: "", facts };
    const reached = this.roster.following(carriersOf(post)).filter((stream) => !stream.has(notice));
    const allowed = reached.filter((stream) => this.allows(stream, notice.change, post, facts));
    return {
      reached,
      allowed,
      json: allowed.length > 0 ? this.jsonOf(notice.change, post, facts) : "",
      facts,
    };
  }

  private allows(stream: Stream, { kind, position }: PostChange, post: PostRow, facts: Facts): boolean {
    const { view } = this.log;
    // A purged post is judged as it was before its author's erasure lifted blocks and mutes.
    const viewer = new Viewer(stream.key, stream.relations, kind === "purged" ? NO_ACCOUNTS : view.erased);
    const scene = new ReadScene(new Reading(this.log, view, position, stream.reader, viewer), facts);
    if (!passesFilters(stream.query, post) || whyLeftOut(scene, viewer, post)) return false;
    return !(EVENT_TYPES[kind] === "delete" ? whyBarred : whyHidden)(scene, post);
  }

  private jsonOf({ kind, position }: PostChange, post: PostRow, facts: Facts): string {
    if (EVENT_TYPES[kind] === "delete") return `{"id":"${post.id}"}`;
    const { view } = this.log;
    const originalId = post.thread?.originals[0];
    const original =
      originalId === undefined ? undefined : facts.get(postsIn(view).outlines, BigInt(originalId));
    return postJson(new Reading(this.log, view, position), { original, ...post } as Shown, facts);
  }
}
