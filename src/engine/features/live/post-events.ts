import type { AccountKey } from "../../../model/change.js";
import { stepOf } from "../../../model/cursor.js";
import type { PostId } from "../../../model/post-id.js";
import { firstWhere } from "../../../model/search.js";
import { postsIn } from "../../core/caches/post-caches.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import { isPostChange, type LiveChange, type PostChange, subjectsOf } from "./changes.js";
import type { Pace } from "./pace.js";
import type { RepostPage, Reposts } from "./reposts.js";
import type { Roster } from "./roster.js";
import { through } from "./stream.js";
import { type Notice, Teller } from "./teller.js";

/** Loaded together, before their sizes are known. */
const POSTS_PER_LOAD = 32;
/** Asked together whether they have reposts. */
const POSTS_PER_SURVEY = 512;
/** A change's own posts come after every level of their reposts. */
const OWN_LEVEL = 0xff;
/** Searching a stream's relations for this many carriers costs it one unit of its work allowance. */
const SEARCHES_PER_UNIT = 4;

/**
 * Finds the posts that a change bears on, as far as any stream follows an account that carries them, and has them
 * told a few at a time. So however many there are, little is held, and the work ends when the streams have left.
 */
export class PostEvents {
  private readonly teller: Teller;

  constructor(
    private readonly log: LogFollower,
    private readonly roster: Roster,
    private readonly reposts: Reposts,
  ) {
    this.teller = new Teller(log, roster);
  }

  /** Loads what the next few of these changes will need, and gives the index of the first that is not among them. */
  async prepare(changes: readonly LiveChange[], start: number): Promise<number> {
    const [ahead, notices]: [PostChange[], Notice[]] = [[], []];
    let [end, posts] = [start, 0];
    while (end < changes.length && posts < POSTS_PER_SURVEY && notices.length < POSTS_PER_LOAD) {
      const change = changes[end++] as LiveChange;
      if (!isPostChange(change)) continue;
      ahead.push(change);
      posts += change.kind === "purged" ? subjectsOf(change).length : 1;
      notices.push(...this.ownNotices(change));
    }
    await Promise.all([this.reposts.survey(ahead), this.teller.preload(notices.slice(0, POSTS_PER_LOAD))]);
    return end;
  }

  /** Whether a change that was prepared may reach any stream. */
  concern(change: PostChange): boolean {
    return this.reposts.any(change) || this.ownNotices(change).length > 0;
  }

  async announce(change: PostChange, pace: Pace): Promise<void> {
    const { roster } = this;
    if (this.reposts.any(change) && !(await this.isOvertaken(change))) {
      for await (const [page, level] of this.reposts.of(change)) {
        for (const stream of roster.searched)
          roster.charge(stream, page.carriers.length / SEARCHES_PER_UNIT, change.position);
        await this.tellAll(change, this.repostNotices(change, page, level), pace);
        await pace.breathe();
        if (roster.empty) return;
      }
    }
    await this.tellAll(change, this.ownNotices(change), pace);
  }

  private ownNotices(change: PostChange): Notice[] {
    const notices: Notice[] = [];
    const subjects = subjectsOf(change);
    for (const [at, [id, carriers]] of subjects.entries()) {
      if (!carriers.some((carrier) => this.roster.follows(carrier))) continue;
      const progress =
        at === subjects.length - 1
          ? through(change.position)
          : { position: change.position - 1, step: stepOf(OWN_LEVEL, 0n, at) };
      notices.push({ change, id: BigInt(id), indirect: false, ...progress });
    }
    return notices;
  }

  /** Lazy, as the streams that would have wanted the later ones may have left by then. */
  private *repostNotices(change: PostChange, page: RepostPage, level: number): Generator<Notice> {
    const { position } = change;
    const had = this.roster.stepIn(position);
    const start = had ? firstWhere(page.ids.length, (at) => page.stepAt(at, level) > had) : 0;
    for (let at = this.nextFollowed(page, start), last: PostId | undefined; at < page.ids.length; ) {
      const id = page.ids[at] as PostId;
      if (id !== last && page.isBefore(at, position))
        yield { change, id, indirect: true, position: position - 1, step: page.stepAt(at, level) };
      last = id;
      at = this.nextFollowed(page, at + 1);
    }
  }

  private nextFollowed({ carriers }: RepostPage, start: number): number {
    let at = start;
    while (at < carriers.length && !this.roster.follows(carriers[at] as AccountKey)) at++;
    return at;
  }

  private async tellAll(change: PostChange, notices: Iterable<Notice>, pace: Pace): Promise<void> {
    for (const group of inGroups(notices, POSTS_PER_LOAD)) {
      if (await this.isOvertaken(change)) return;
      await this.teller.preload(group);
      for (const notice of group) {
        await this.teller.tell(notice);
        if (this.roster.empty) return;
        await pace.breathe();
      }
    }
  }

  /** The log holds no content, so of several edits only the last can be told, and none after a delete. */
  private async isOvertaken(change: PostChange): Promise<boolean> {
    if (change.kind !== "post.edited") return false;
    const [post] = await postsIn(this.log.view).outlines.getAll([BigInt(change.id)]);
    return !post?.json || post.changed > change.position;
  }
}

function* inGroups<Item>(items: Iterable<Item>, size: number): Generator<Item[]> {
  let group: Item[] = [];
  for (const item of items) {
    if (group.push(item) < size) continue;
    yield group;
    group = [];
  }
  if (group.length > 0) yield group;
}
