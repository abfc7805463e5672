import type { AccountKey } from "../../model/change.js";
import type { SortedIds } from "../../model/id-window.js";
import type { PostId } from "../../model/post-id.js";
import type { PostRow } from "../../ports/rows.js";
import type { Arrival } from "../../ports/store.js";
import type { Context } from "../context.js";
import type { Facts } from "../rules/facts.js";
import type { Reading } from "../rules/reading.js";
import type { Viewer } from "../rules/viewer.js";
import { whyLeftOut } from "../rules/visibility.js";
import { Candidates } from "./candidates.js";
import { mergeTimeline } from "./merge.js";

/** Where a list's ids come from. It may offer any ids at all, as each is checked; it only has to miss none. */
export interface PostList {
  has(post: PostRow, facts: Facts): boolean;
  /** What the caches can vouch for below an id. Where that is nothing, the store is asked. */
  cached(below: PostId, count: number): Candidates | undefined | Promise<Candidates | undefined>;
  stored(below: PostId, count: number): Promise<SortedIds>;
  /** The earliest arrivals after a position, up to the reading's own. */
  arrivals(after: number, count: number): Arrival[] | Promise<Arrival[]>;
}

/** A list of what some accounts carry. */
abstract class SourcedList {
  constructor(
    private readonly context: Context,
    protected readonly reading: Reading,
    protected readonly sources: Uint32Array,
  ) {}

  stored(below: PostId, count: number): Promise<SortedIds> {
    return this.context.store.posts.newest(this.sources, below, count);
  }

  arrivals(after: number, count: number): Arrival[] | Promise<Arrival[]> {
    const { view, position } = this.reading;
    const active =
      after < view.loadedAt ? this.sources : this.sources.filter((key) => view.arrivals.at(key) > after);
    // Most polls end here, with no query: none of the sources has posted since.
    return active.length === 0 ? [] : this.context.store.posts.arrivals(active, after, position, count);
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
    return !whyLeftOut(this.reading, this.viewer, post, facts);
  }

  cached(below: PostId, count: number): Candidates | undefined | Promise<Candidates | undefined> {
    const { view, state, fresh } = this.reading;
    if (!state || fresh) return state && new Candidates(below, count, state.inbox);
    return mergeTimeline(view, this.viewer.key, state, this.sources, below, count);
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
}

export function repliesTo({ store }: Context, { position }: Reading, parent: PostId): PostList {
  return {
    has: () => true,
    cached: () => undefined,
    stored: (below, count) => store.posts.newestReplies(parent, below, count),
    arrivals: (after, count) => store.posts.replyArrivals(parent, after, position, count),
  };
}
