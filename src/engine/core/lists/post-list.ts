import type { AccountKey } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { ReaderState } from "../../../ports/inbox-cache.js";
import type { PostRow } from "../../../ports/rows.js";
import type { Arrival } from "../../../ports/store.js";
import { mergeTimeline } from "../../delivery/inboxes/merge.js";
import type { Context } from "../parts.js";
import type { Facts } from "../reads/facts.js";
import type { Reading } from "../reads/reading.js";
import type { Viewer } from "../rules/viewer.js";
import { isParentHidden, whyLeftOut } from "../rules/visibility.js";
import { Candidates } from "./candidates.js";

/** Where a list's ids come from. It may offer any ids at all, as each is checked; it only has to miss none. */
export interface PostList {
  has(post: PostRow, facts: Facts): boolean;
  /** What the caches can vouch for below an id. Where that is nothing, the store is asked. */
  cached(below: PostId, count: number): Candidates | undefined | Promise<Candidates | undefined>;
  stored(below: PostId, count: number): Promise<Candidates>;
  /** The earliest arrivals after a position, up to the reading's own. */
  arrivals(after: number, count: number): Arrival[] | Promise<Arrival[]>;
}

/** A list of what some accounts carry. */
abstract class SourcedList {
  constructor(
    protected readonly context: Context,
    protected readonly reading: Reading,
    protected readonly sources: Uint32Array,
  ) {}

  arrivals(after: number, count: number): Arrival[] | Promise<Arrival[]> {
    const { position } = this.reading;
    const active = this.activeSince(after);
    // Most polls end here, with no query: none of the sources has posted since.
    return active.length === 0 ? [] : this.context.store.posts.arrivals(active, after, position, count);
  }

  /** At least those of the sources that have had an arrival after a position. */
  protected activeSince(position: number): Uint32Array {
    const { arrivals, loadedAt } = this.reading.view;
    if (position < loadedAt) return this.sources;
    const active: AccountKey[] = [];
    for (const source of this.sources) if (arrivals.at(source) > position) active.push(source);
    return new Uint32Array(active);
  }
}

/** The viewer's home timeline. */
export class Timeline extends SourcedList implements PostList {
  private readonly viewer: Viewer;

  constructor(context: Context, reading: Reading) {
    const viewer = reading.viewer as Viewer;
    super(context, reading, viewer.sources());
    this.viewer = viewer;
  }

  has(post: PostRow, facts: Facts): boolean {
    const { reading, viewer } = this;
    if (whyLeftOut(reading, viewer, post, facts)) return false;
    // Its author can list a post whose parent is hidden, but it has no place in a timeline.
    return !post.thread || post.author !== viewer.key || !isParentHidden(reading, post.thread, facts);
  }

  cached(below: PostId, count: number): Candidates | undefined | Promise<Candidates | undefined> {
    const { view, state, fresh } = this.reading;
    if (!state || fresh) return state && new Candidates(below, count, state.inbox);
    return mergeTimeline(view, this.viewer.key, state, this.sources, below, count);
  }

  async stored(below: PostId, count: number): Promise<Candidates> {
    const { view, position, state } = this.reading;
    const { builtAt } = state as ReaderState;
    const kept = view.readAhead.find(this.viewer.key, builtAt, below, count);
    if (typeof kept === "number") {
      const ids = await view.heads.newest(this.sources, below, kept);
      view.readAhead.keep(this.viewer.key, { builtAt, position, below, ids });
      return new Candidates(below, count, ids);
    }
    const candidates = new Candidates(below, count, kept.ids);
    // A post that has arrived since may be dated far back.
    const active = this.activeSince(kept.position);
    if (active.length > 0) candidates.merge(await this.context.store.posts.newest(active, below, count));
    return candidates;
  }
}

/** What one account carries. Its index stands in for an inbox. */
export class CarriedPosts extends SourcedList implements PostList {
  constructor(
    context: Context,
    reading: Reading,
    private readonly source: AccountKey,
  ) {
    super(context, reading, Uint32Array.of(source));
  }

  has({ author, feeds }: PostRow): boolean {
    return author === this.source || feeds.includes(this.source);
  }

  async cached(below: PostId, count: number): Promise<Candidates | undefined> {
    const { indexes } = this.reading.view;
    await indexes.load(this.source);
    const index = indexes.get(this.source);
    return index && new Candidates(below, count, index);
  }

  async stored(below: PostId, count: number): Promise<Candidates> {
    return new Candidates(below, count, await this.context.store.posts.newest(this.sources, below, count));
  }
}

export function repliesTo({ store }: Context, { position }: Reading, parent: PostId): PostList {
  return {
    has: () => true,
    cached: () => undefined,
    stored: async (below, count) =>
      new Candidates(below, count, await store.posts.newestReplies(parent, below, count)),
    arrivals: (after, count) => store.posts.replyArrivals(parent, after, position, count),
  };
}
