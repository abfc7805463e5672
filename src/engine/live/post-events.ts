import type { AccountKey } from "../../model/change.js";
import type { PostId } from "../../model/post-id.js";
import { carriersOf, type PostRow } from "../../ports/rows.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import type { Shown } from "../rules/admit.js";
import { Facts } from "../rules/facts.js";
import { NO_EXTRAS, postJson } from "../rules/present.js";
import { Reading } from "../rules/reading.js";
import { Viewer } from "../rules/viewer.js";
import { whyBarred, whyHidden, whyLeftOut } from "../rules/visibility.js";
import { passesFilters } from "../timeline/post-query.js";
import type { PostChange } from "./history.js";
import type { Repost, Reposts } from "./reposts.js";
import type { Roster } from "./roster.js";
import { type Frame, frameAt, type Stream } from "./stream.js";

const TYPES = { "post.created": "post", "post.edited": "edit", "post.deleted": "delete" } as const;

function sourcesOf(change: PostChange): AccountKey[] {
  return change.kind === "post.created" ? change.sources.map(({ key }) => key) : change.carriers;
}

/** What a change does to one post: its own, or a repost of that. */
interface Notice {
  /** Where a stream gets several for one change, all but the last resume from before the change. */
  frame(last: boolean): Frame;
}

/** Turns changes to posts into events, each serialized once, for those streams that the rules allow. */
export class PostEvents {
  private constructor(
    private readonly log: LogFollower,
    private readonly view: View,
    private readonly roster: Roster,
    private readonly reposts: Map<PostChange, Repost[]>,
  ) {}

  /** Loads in one batch the posts that these changes will need. */
  static async prepare(
    log: LogFollower,
    roster: Roster,
    reposts: Reposts,
    changes: PostChange[],
  ): Promise<PostEvents> {
    const { view } = log;
    const events = new PostEvents(log, view, roster, await reposts.of(changes));
    const ids = changes.flatMap((change) => events.affected(change));
    await Facts.gather((facts) => ids.map((id) => facts.get(view.rows.posts, id)));
    return events;
  }

  /** The change's own post and its reposts, as far as any stream follows an account that carries them. */
  affected(change: PostChange): PostId[] {
    const followed = (source: AccountKey): boolean => this.roster.bySource.get(source).size > 0;
    const ids =
      this.reposts.get(change)?.flatMap(({ id, carriers }) => (carriers.some(followed) ? id : [])) ?? [];
    if (sourcesOf(change).some(followed)) ids.push(BigInt(change.id));
    return ids;
  }

  /** Gives the number of streams that it reached. */
  async announce(change: PostChange, detach: (stream: Stream, position: number) => void): Promise<number> {
    const { position } = change;
    const { due, latest, takenAsPublic } = await Facts.gather((facts) => this.decide(change, facts));
    const view = latest > this.log.view.position ? await this.log.catchUp() : this.log.view;
    for (const [stream, notices] of due) {
      if (stream.closed || !this.roster.has(stream) || stream.position >= position) continue;
      // As in `Reading.confirm`: words that were written after a block must not be shown under the rules before it.
      const rulesAt = Math.max(position, stream.rulesAt);
      if (
        latest > rulesAt &&
        (view.loadedAt > rulesAt || view.rulesChanged(stream.key, rulesAt, takenAsPublic))
      ) {
        detach(stream, position - 1);
        continue;
      }
      stream.position = position;
      let room = true;
      for (const notice of notices) room = stream.sink.send(notice.frame(notice === notices.at(-1)));
      if (!room) detach(stream, position);
    }
    return due.size;
  }

  private decide(
    change: PostChange,
    facts: Facts,
  ): { due: Map<Stream, Notice[]> } & Pick<Facts, "latest" | "takenAsPublic"> {
    const due = new Map<Stream, Notice[]>();
    const subject = facts.get(this.view.rows.posts, BigInt(change.id));
    // The log holds no content, so of several edits only the last can be told.
    if (!subject || (change.kind === "post.edited" && subject.changed > change.position))
      return { due, latest: 0, takenAsPublic: [] };
    for (const id of this.affected(change)) {
      const post = facts.get(this.view.rows.posts, id);
      if (!post) continue;
      let notice: Notice | undefined;
      for (const source of carriersOf(post)) {
        for (const stream of this.roster.bySource.get(source)) {
          const notices = due.get(stream);
          if (stream.position >= change.position || (notice && notices?.at(-1) === notice)) continue;
          if (!this.allows(stream, change, post, facts)) continue;
          notice ??= this.notice(change, post, facts);
          if (notices) notices.push(notice);
          else due.set(stream, [notice]);
        }
      }
    }
    return { due, latest: facts.latest, takenAsPublic: facts.takenAsPublic };
  }

  private allows(stream: Stream, { kind, position }: PostChange, post: PostRow, facts: Facts): boolean {
    const viewer = new Viewer(stream.key, stream.relations, this.view.erased);
    const reading = new Reading(this.log, this.view, position, viewer);
    if (!passesFilters(stream.query, post) || whyLeftOut(reading, viewer, post, facts)) return false;
    return !(kind === "post.deleted" ? whyBarred : whyHidden)(reading, post, facts);
  }

  private notice({ kind, position }: PostChange, post: PostRow, facts: Facts): Notice {
    const { view } = this;
    const originalId = post.thread?.originals[0];
    const original = originalId === undefined ? undefined : facts.get(view.rows.posts, BigInt(originalId));
    const deleted = kind === "post.deleted";
    const json = deleted
      ? `{"id":"${post.id}"}`
      : postJson(new Reading(this.log, view, position), { original, ...post } as Shown, NO_EXTRAS, facts);
    const [early, final] = [position - 1, position].map((at) => frameAt(at, TYPES[kind], json)) as [
      Frame,
      Frame,
    ];
    return {
      frame: (last) => (last ? final : early),
    };
  }
}
