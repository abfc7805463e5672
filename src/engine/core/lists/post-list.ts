import type { AccountKey, Change, Position } from "../../../model/change.js";
import { IdWindow } from "../../../model/id-window.js";
import { type PostId, TOP } from "../../../model/post-id.js";
import type { PostRow } from "../../../ports/rows.js";
import type { Arrival, PostReader } from "../../../ports/store.js";
import { SourceMarks } from "../log/source-marks.js";
import { viewCache } from "../log/view.js";
import type { Reading } from "../reads/reading.js";
import type { Scene } from "../rules/visibility.js";
import { Candidates } from "./candidates.js";

/** Where a list's ids come from. It may offer any ids at all, as each is checked; it only has to miss none. */
export interface PostList {
  has(post: PostRow, scene: Scene): boolean;
  /** What the caches can vouch for below an id. Where that is nothing, the store is asked. */
  cached(below: PostId, count: number): Candidates | undefined | Promise<Candidates | undefined>;
  stored(below: PostId, count: number): Promise<Candidates>;
  /** The earliest arrivals after a position, up to the reading's own. */
  arrivals(after: number, count: number): Arrival[] | Promise<Arrival[]>;
}

/** The position of each source's latest post, for those that arrived after the view was loaded. */
const arrivalsIn = viewCache(() => {
  const arrivals = new SourceMarks();
  return {
    arrivals,
    apply(change: Change): void {
      if (change.kind === "post.created")
        for (const { key } of change.sources) arrivals.raise(key, change.position);
    },
  };
});

/** A list of what some accounts carry. */
export abstract class SourcedList {
  constructor(
    protected readonly posts: PostReader,
    protected readonly reading: Reading,
    protected readonly sources: Uint32Array,
  ) {}

  arrivals(after: number, count: number): Arrival[] | Promise<Arrival[]> {
    const { position } = this.reading;
    const active = this.activeSince(after);
    // Most polls end here, with no query: none of the sources has posted since.
    return active.length === 0 ? [] : this.posts.arrivals(active, after, position, count);
  }

  /** At least those of the sources that have had an arrival after a position. */
  protected activeSince(position: Position): Uint32Array {
    const { view } = this.reading;
    if (position < view.loadedAt) return this.sources;
    const { arrivals } = arrivalsIn(view);
    const active: AccountKey[] = [];
    for (const source of this.sources) if (arrivals.at(source) > position) active.push(source);
    return new Uint32Array(active);
  }
}

const NO_CANDIDATES = new Candidates(TOP, 0, new IdWindow(0));

/** The list of an account that has never been used, or that the viewer may not look into. */
export const NO_POSTS: PostList = {
  has: () => false,
  cached: () => NO_CANDIDATES,
  stored: async () => NO_CANDIDATES,
  arrivals: () => [],
};
