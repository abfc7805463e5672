import type { z } from "zod";
import { byAccountSchema } from "../../../model/inputs.js";
import { type PostId, TOP } from "../../../model/post-id.js";
import { readingAs } from "../../../model/principal.js";
import { type TimelinePage, timelineOptionsSchema, timelinePageSchema } from "../../../model/timeline.js";
import type { PostRow } from "../../../ports/rows.js";
import type { PostReader } from "../../../ports/store.js";
import { ownerFor } from "../../core/access.js";
import { headsIn } from "../../core/caches/source-heads.js";
import { Candidates } from "../../core/lists/candidates.js";
import { NO_POSTS, type PostList, SourcedList } from "../../core/lists/post-list.js";
import { type PostQuery, toPostQuery } from "../../core/lists/post-query.js";
import { defineOperation } from "../../core/operation.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Viewer } from "../../core/rules/viewer.js";
import { isParentHidden, type Scene, whyLeftOut } from "../../core/rules/visibility.js";
import type { Uses } from "../../core/services.js";
import { mergeTimeline } from "../../delivery/inboxes/merge.js";
import type { Inbox, Openers, Want } from "../../delivery/inboxes/openers.js";
import { readAheadIn } from "../../delivery/inboxes/read-ahead.js";
import { SPARE_IDS } from "../../delivery/inboxes/rebuilder.js";
import { type PostListServices, pageOfPosts } from "../post-lists/page.js";

/** The viewer's home timeline. */
export class TimelineList extends SourcedList implements PostList {
  private readonly viewer: Viewer;

  constructor(
    posts: PostReader,
    reading: Reading,
    private readonly inbox: Inbox,
  ) {
    const viewer = reading.viewer as Viewer;
    super(posts, reading, viewer.sources());
    this.viewer = viewer;
  }

  has(post: PostRow, scene: Scene): boolean {
    const { viewer } = this;
    if (whyLeftOut(scene, viewer, post)) return false;
    // Its author can list a post whose parent is hidden, but it has no place in a timeline.
    return !post.thread || post.author !== viewer.key || !isParentHidden(scene, post.thread);
  }

  cached(below: PostId, count: number): Candidates | undefined | Promise<Candidates | undefined> {
    const { state, tail } = this.inbox;
    if (!tail) return new Candidates(below, count, state.inbox);
    return mergeTimeline(this.reading.view, tail, this.viewer.key, state, this.sources, below, count);
  }

  async stored(below: PostId, count: number): Promise<Candidates> {
    const { view, position } = this.reading;
    const { builtAt } = this.inbox.state;
    const kept = readAheadIn(view).find(this.viewer.key, builtAt, below, count);
    if (typeof kept === "number") {
      const ids = await headsIn(view).newest(this.sources, below, kept);
      readAheadIn(view).keep(this.viewer.key, { builtAt, position, below, ids });
      return new Candidates(below, count, ids);
    }
    const candidates = new Candidates(below, count, kept.ids);
    // A post that has arrived since may be dated far back.
    const active = this.activeSince(kept.position);
    if (active.length > 0) candidates.merge(await this.posts.newest(active, below, count));
    return candidates;
  }
}

export type TimelineServices = PostListServices & Uses<"store" | "readings"> & { openers: Openers };

function wantOf(
  { newer, below, types, replies, limit, rank, stories, bookmark }: PostQuery,
  rankWindow: number,
): Want {
  // A page that is longer than the window goes on below it.
  const pageItems = rank ? Math.max(limit, rankWindow) : limit;
  const shallow = below === TOP && !types && replies && !stories && !bookmark;
  return { depth: newer ? 1 : shallow ? pageItems + SPARE_IDS : Infinity, pageItems };
}

/** The account's own posts and those carried by the accounts it follows, newest first. */
export const timeline = defineOperation({
  kind: "read",
  access: "owner",
  summary: "An account's own posts and those of the accounts it follows, newest first unless it is ranked",
  tag: "Timelines",
  route: "GET /v1/accounts/{id:account}/timeline",
  args: ["account", "...options"],
  input: timelineOptionsSchema.extend(byAccountSchema.shape),
  output: timelinePageSchema as z.ZodType<TimelinePage>,
  run(services: TimelineServices, principal, input) {
    const { store, readings, openers, settings } = services;
    const query = toPostQuery(input, true);
    ownerFor(principal, input, "timeline");
    return readings.runWith(
      openers.building(wantOf(query, settings.rankWindow)),
      readingAs(input.account),
      (reading, inbox) =>
        pageOfPosts(
          services,
          reading,
          inbox ? new TimelineList(store.posts, reading, inbox) : NO_POSTS,
          query,
          input.include,
        ),
    );
  },
});
