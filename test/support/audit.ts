// Judges pages against the oracle. With no write during a read, exactly one page passes.
import { fail } from "node:assert";
import { isDeepStrictEqual } from "node:util";
import {
  contentAt,
  type Entry,
  feedOrder,
  type List,
  type Moment,
  type Oracle,
  type Post,
} from "./oracle.js";

export interface Page<Item = Post> {
  items: Item[];
  next: string | null;
  newer: string;
  more?: boolean;
}

export interface Query {
  limit?: number;
  before?: string;
  types?: string[];
}

/** A `next` cursor, and the post that it comes after. */
export interface Older {
  cursor: string;
  after: Entry;
}

/** A `newer` cursor. Posts up to `covered` are behind it, and those past `atMost` ahead; between, either may hold. */
export interface Newer {
  cursor: string;
  covered: number;
  atMost: number;
}

export interface Cursors {
  older: Older | undefined;
  newer: Newer;
}

function carries({ sources }: Moment, { first }: Entry): boolean {
  return sources.has(first.author) || (first.feeds ?? []).some((feed) => sources.has(feed));
}

const isIn = (moment: Moment, entry: Entry): boolean =>
  carries(moment, entry) && contentAt(entry, moment.instant) !== undefined;

/**
 * One read. Make it before the request is sent, and call `check` once every write that began before the answer
 * came has been applied to the oracle.
 */
export class Audit {
  /** Called by `check`. Call it yourself if the read fails. */
  readonly stop: () => Moment[];

  constructor(
    private readonly oracle: Oracle,
    private readonly list: List,
    private readonly query: Query = {},
    private readonly from?: Older | Newer,
  ) {
    this.stop = oracle.watch(list);
  }

  /** The options to read with. */
  get options(): Query & { cursor?: string } {
    return this.from ? { ...this.query, cursor: this.from.cursor } : this.query;
  }

  check(page: Page): Cursors {
    const moments = this.stop();
    const [start, end] = [moments[0] as Moment, moments.at(-1) as Moment];
    const wrong = (why: string): never =>
      fail(
        `${why}\nin ${JSON.stringify({ ...this.list, ...this.options, writes: moments.length - 1, page })}`,
      );
    const demand = (holds: boolean, why: string) => holds || wrong(why);

    const shown = page.items.map(
      (item) => this.recognise(item, moments) ?? wrong(`${item.id} does not belong`),
    );
    demand(
      shown.every((entry, at) => at === 0 || feedOrder(shown[at - 1] as Entry, entry) < 0),
      "Out of order",
    );
    const onPage = new Set(shown);
    const left = this.oracle
      .carriedBy(new Set(moments.flatMap(({ sources }) => [...sources])))
      .filter((entry) => this.matches(entry) && !onPage.has(entry));

    const polled = this.from && "covered" in this.from ? this.from : undefined;
    const goesOn = polled ? page.more === true : page.next !== null;
    const latest = shown.reduce((order, entry) => Math.max(order, entry.imported ? 0 : entry.order), 0);
    const isBeyond = (entry: Entry): boolean =>
      goesOn && (polled ? entry.order > latest : feedOrder(shown.at(-1) as Entry, entry) < 0);
    const limit = this.query.limit ?? 20;
    demand(goesOn ? shown.length === limit : shown.length <= limit, "The page has the wrong length");
    demand(polled ? page.next === null && page.more !== undefined : page.more === undefined, "Wrong fields");
    const couldFollow = (entry: Entry) => isBeyond(entry) && this.versions(entry, moments).length > 0;
    demand(!goesOn || left.some(couldFollow), "The page goes on past the end");

    const covered = Math.max(latest, polled && goesOn ? 0 : start.posts);
    let atMost = end.posts;
    for (const entry of left) {
      if (polled && entry.order <= polled.atMost) continue;
      const stayed = moments.every((moment) => moment.instant < entry.born || isIn(moment, entry));
      if (!stayed || (isBeyond(entry) && !polled)) continue;
      if (entry.born <= start.instant && !isBeyond(entry)) wrong(`Missing: ${JSON.stringify(entry.first)}`);
      // It is not on the page, so the `newer` cursor owes it.
      if (!entry.imported) atMost = Math.min(atMost, entry.order - 1);
    }
    demand(covered <= atMost, "An arrival is missing, though a later one is shown");
    const older = page.next === null ? undefined : { cursor: page.next, after: shown.at(-1) as Entry };
    return { older, newer: { cursor: page.newer, covered, atMost } };
  }

  private recognise(item: Post, moments: readonly Moment[]): Entry | undefined {
    const entry = this.oracle.identify(item);
    if (!entry || !this.matches(entry)) return undefined;
    const isItem = (post: Post) => isDeepStrictEqual({ ...post, id: entry.id }, item);
    return this.versions(entry, moments).some(isItem) ? entry : undefined;
  }

  /** What the post said at each moment when it was in the list. */
  private versions(entry: Entry, moments: readonly Moment[]): Post[] {
    return moments
      .filter((moment) => carries(moment, entry))
      .flatMap(({ instant }) => contentAt(entry, instant) ?? []);
  }

  private matches(entry: Entry): boolean {
    const { before, types } = this.query;
    if (before !== undefined && entry.timeMs >= Date.parse(before)) return false;
    if (types && !types.includes(entry.first.type as string)) return false;
    if (!this.from) return true;
    if ("after" in this.from) return feedOrder(this.from.after, entry) < 0;
    return !entry.imported && entry.order > this.from.covered;
  }
}
