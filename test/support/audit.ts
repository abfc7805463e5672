// Judges pages against the oracle. With no write during a read, exactly one page passes.
import { fail } from "node:assert";
import { isDeepStrictEqual } from "node:util";
import { fieldsOf, originalOf, talliesOf } from "./oracle/rules.js";
import { type Entry, feedOrder } from "./oracle/state.js";
import { viewpointOf } from "./oracle/types.js";
import type { List, Oracle, Post, Viewer } from "./oracle.js";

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
  replies?: boolean;
  include?: "reactions"[];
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

interface Sight {
  viewer: Viewer;
  /** The instants at which the viewer could see the post. */
  shownAt: readonly number[];
  /** The instants that its counts may be from, if it has any. */
  talliedAt: readonly number[] | undefined;
}

/** Whether the item, and its original, say only what they said at an instant when the viewer could see them. */
export function isRightPost(
  oracle: Oracle,
  item: Post,
  entry: Entry,
  { viewer, shownAt, talliedAt }: Sight,
): boolean {
  const isRight = (post: Post, said: Entry): boolean => {
    const { reactions, replyCount, repostCount, viewerReactions, ...fields } = post;
    if (!shownAt.some((instant) => isDeepStrictEqual(fields, fieldsOf(said, instant)))) return false;
    if (!talliedAt) return isDeepStrictEqual(fields, post);
    const tallies = talliedAt.map((instant) => talliesOf(oracle.viewer(viewer, instant), said, instant));
    const same = (value: unknown, pick: (tally: (typeof tallies)[number]) => unknown): boolean =>
      tallies.some((tally) => isDeepStrictEqual(pick(tally), value));
    if (!same(viewerReactions, (tally) => tally.viewerReactions)) return false;
    // Whether a kind is shown is looked up after its count, so each kind may be of an instant of its own.
    const kinds = [reactions, ...tallies.map((tally) => tally.reactions)].flatMap(Object.keys);
    return (
      oracle.purging ||
      (kinds.every((kind) => same(reactions[kind], (tally) => tally.reactions[kind])) &&
        same(replyCount, (tally) => tally.replyCount) &&
        same(repostCount, (tally) => tally.repostCount))
    );
  };
  const { original, ...post } = oracle.purged(item);
  const repeated = shownAt.map((instant) => originalOf(entry, oracle.viewer(viewer, instant), instant));
  return (
    isRight(post, entry) &&
    repeated.some((said) => (original && said ? isRight(original, said) : original === said))
  );
}

/**
 * One read. Make it before the request is sent, and call `check` once every write that began before the answer
 * came has been applied to the oracle.
 */
export class Audit {
  private readonly start: { instant: number; posts: number };

  constructor(
    private readonly oracle: Oracle,
    private readonly list: List,
    private readonly query: Query = {},
    private readonly from?: Older | Newer,
  ) {
    this.start = { instant: oracle.state.instant, posts: oracle.state.posts };
  }

  /** The instants from the start of the read until now. */
  stop(): number[] {
    const { instant } = this.start;
    return Array.from({ length: this.oracle.state.instant - instant + 1 }, (_, later) => instant + later);
  }

  /** Whether the list is the replies to a post that the viewer could, or could not, see at some time in the read. */
  parentWas(visible: boolean): boolean {
    const { list, oracle } = this;
    if (list.kind !== "replies") return visible;
    return this.stop().some(
      (instant) => Boolean(oracle.visible(list.post, list.viewer, instant)) === visible,
    );
  }

  /** The options to read with. */
  get options(): Query & { cursor?: string; viewer?: Viewer } {
    const { list, query, from } = this;
    return {
      ...query,
      ...(from && { cursor: from.cursor }),
      ...(list.kind !== "timeline" && viewpointOf(list.viewer)),
    };
  }

  check(page: Page): Cursors {
    const moments = this.stop();
    const { oracle, list, start } = this;
    const wrong = (why: string): never =>
      fail(
        `${why}\nin ${JSON.stringify({ ...this.list, ...this.options, writes: moments.length - 1, page })}`,
      );
    const demand = (holds: boolean, why: string) => holds || wrong(why);
    demand(this.parentWas(true), "The replies to a hidden post are listed");

    const shown = page.items.map(
      (item) => this.recognise(item, moments) ?? wrong(`${item.id} does not belong`),
    );
    demand(
      shown.every((entry, at) => at === 0 || feedOrder(shown[at - 1] as Entry, entry) < 0),
      "Out of order",
    );
    const onPage = new Set(shown);
    const left = oracle
      .candidates(list, moments)
      .filter((entry) => this.matches(entry) && !onPage.has(entry));

    const polled = this.from && "covered" in this.from ? this.from : undefined;
    const goesOn = polled ? page.more === true : page.next !== null;
    const latest = shown.reduce((order, entry) => Math.max(order, entry.imported ? 0 : entry.order), 0);
    const isBeyond = (entry: Entry): boolean =>
      goesOn && (polled ? entry.order > latest : feedOrder(shown.at(-1) as Entry, entry) < 0);
    const limit = this.query.limit ?? 20;
    demand(goesOn ? shown.length === limit : shown.length <= limit, "The page has the wrong length");
    demand(polled ? page.next === null && page.more !== undefined : page.more === undefined, "Wrong fields");
    const couldFollow = (entry: Entry) =>
      isBeyond(entry) && moments.some((instant) => oracle.isIn(list, entry, instant));
    demand(!goesOn || left.some(couldFollow), "The page goes on past the end");

    const covered = Math.max(latest, polled && goesOn ? 0 : start.posts);
    let atMost = oracle.state.posts;
    for (const entry of left) {
      if (polled && entry.order <= polled.atMost) continue;
      const stayed = moments.every((instant) => instant < entry.born || oracle.isIn(list, entry, instant));
      if (!stayed || (isBeyond(entry) && !polled)) continue;
      if (entry.born <= start.instant && !isBeyond(entry)) wrong(`Missing: ${JSON.stringify(entry.first)}`);
      // It is not on the page, so the `newer` cursor owes it.
      if (!entry.imported) atMost = Math.min(atMost, entry.order - 1);
    }
    demand(covered <= atMost, "An arrival is missing, though a later one is shown");
    const older = page.next === null ? undefined : { cursor: page.next, after: shown.at(-1) as Entry };
    return { older, newer: { cursor: page.newer, covered, atMost } };
  }

  private recognise(item: Post, moments: readonly number[]): Entry | undefined {
    const { oracle, list } = this;
    const entry = oracle.identify(item);
    if (!entry || !this.matches(entry)) return undefined;
    const sight = {
      viewer: list.kind === "timeline" ? list.account : list.viewer,
      shownAt: moments.filter((instant) => oracle.isIn(list, entry, instant)),
      talliedAt: this.query.include?.length ? moments : undefined,
    };
    return isRightPost(oracle, item, entry, sight) ? entry : undefined;
  }

  private matches(entry: Entry): boolean {
    const { before, types, replies } = this.query;
    if (replies === false && entry.parent?.as === "reply") return false;
    if (before !== undefined && entry.timeMs >= Date.parse(before)) return false;
    if (types && !types.includes(entry.first.type as string)) return false;
    if (!this.from) return true;
    if ("after" in this.from) return feedOrder(this.from.after, entry) < 0;
    return !entry.imported && entry.order > this.from.covered;
  }
}
