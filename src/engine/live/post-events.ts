import type { AccountKey, Change } from "../../model/change.js";
import { carriersOf, type PostRow } from "../../ports/rows.js";
import type { Context } from "../context.js";
import type { LogFollower } from "../log/log-follower.js";
import type { View } from "../log/view.js";
import type { Shown } from "../rules/admit.js";
import { Facts } from "../rules/facts.js";
import { NO_EXTRAS, postJson } from "../rules/present.js";
import { Reading } from "../rules/reading.js";
import { Viewer } from "../rules/viewer.js";
import { whyBarred, whyHidden, whyLeftOut } from "../rules/visibility.js";
import { passesFilters } from "../timeline/post-query.js";
import type { LiveChange } from "./history.js";
import type { Roster } from "./roster.js";
import { type Frame, frameAt, type Stream } from "./stream.js";

export type PostChange = Change<"post.created" | "post.edited" | "post.deleted">;

const TYPES = { "post.created": "post", "post.edited": "edit", "post.deleted": "delete" } as const;

export function isPostChange(change: LiveChange): change is PostChange {
  return change.kind in TYPES;
}

function sourcesOf(change: PostChange): AccountKey[] {
  return change.kind === "post.created" ? change.sources.map(({ key }) => key) : change.carriers;
}

/** What a change does to one post: its own, or a repost of that. */
interface Notice {
  /** When the content that it shows was last written. */
  writtenAt: number;
  /** Where a stream gets several for one change, all but the last resume from before the change. */
  frame(last: boolean): Frame;
}

/** Turns changes to posts into events, each serialized once, for those streams that the rules allow. */
export class PostEvents {
  private readonly view: View;

  constructor(
    readonly context: Context,
    private readonly log: LogFollower,
    private readonly roster: Roster,
  ) {
    this.view = log.view;
  }

  /** Loads in one batch the posts that these changes will need. */
  async prepare(changes: readonly PostChange[]): Promise<void> {
    const ids = changes.filter((change) => this.concerns(change)).map(({ id }) => BigInt(id));
    await Facts.gather((facts) => ids.map((id) => facts.get(this.view.rows.posts, id)));
  }

  concerns(change: PostChange): boolean {
    return sourcesOf(change).some((source) => this.roster.bySource.get(source).size > 0);
  }

  /** Gives the number of streams that it reached. */
  async announce(change: PostChange, detach: (stream: Stream, position: number) => void): Promise<number> {
    const { position } = change;
    const { due, latest } = await Facts.gather((facts) => this.decide(change, facts));
    const view = latest > this.log.view.position ? await this.log.catchUp() : this.log.view;
    for (const [stream, notices] of due) {
      if (!this.roster.has(stream) || stream.position >= position) continue;
      // As in `Reading.confirm`: words that were written after a block must not be shown under the rules before it.
      const rulesAt = Math.max(position, stream.rulesAt);
      if (
        notices.some(({ writtenAt }) => writtenAt > rulesAt) &&
        (view.loadedAt > rulesAt || view.rulesChanged(stream.key, rulesAt))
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

  private decide(change: PostChange, facts: Facts): { due: Map<Stream, Notice[]>; latest: number } {
    const due = new Map<Stream, Notice[]>();
    let latest = 0;
    const subject = facts.get(this.view.rows.posts, BigInt(change.id));
    // The log holds no content, so of several edits only the last can be told.
    if (!subject || (change.kind === "post.edited" && subject.changed > change.position))
      return { due, latest };
    for (const post of this.affected(change, subject, facts)) {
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
      latest = Math.max(latest, notice?.writtenAt ?? 0);
    }
    return { due, latest };
  }

  private affected(_change: PostChange, subject: PostRow, _facts: Facts): PostRow[] {
    return [subject];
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
      : postJson(new Reading(this.log, view, position), { ...post, original } as Shown, NO_EXTRAS, facts);
    const [early, final] = [position - 1, position].map((at) => frameAt(at, TYPES[kind], json)) as [
      Frame,
      Frame,
    ];
    return {
      writtenAt: deleted ? 0 : Math.max(post.changed, original?.changed ?? 0),
      frame: (last) => (last ? final : early),
    };
  }
}
