// What Fanline should answer, worked out the plain way. It imports nothing from src, so it shares no mistake with it.
import { isDeepStrictEqual } from "node:util";
import {
  accessTo,
  isShownTo,
  originalsOf,
  present,
  whyNotInTimeline,
  withoutErased,
} from "./oracle/rules.js";
import { type Account, contentAt, type Entry, feedOrder, NOW, State, VISITOR } from "./oracle/state.js";
import {
  type AccountList,
  type Actor,
  compact,
  type List,
  type Post,
  type Ref,
  type Result,
  type Row,
  type Viewer,
  type Write,
} from "./oracle/types.js";
import { applyWrite, importRow } from "./oracle/writes.js";

export type {
  AccountList,
  Actor,
  List,
  NewPost,
  Post,
  Ref,
  Result,
  Row,
  Viewer,
  Write,
} from "./oracle/types.js";
export { Refusal } from "./oracle/types.js";

const LISTS = {
  followers: ["follow", "in"],
  following: ["follow", "out"],
  requests: ["request", "in"],
  mutes: ["mute", "out"],
  blocks: ["block", "out"],
} as const;

export class Oracle {
  readonly state = new State();
  /** Set by an erasure. Until a test clears it, counts may trail and posts may still name an erased feed. */
  purging = false;

  /** Records an acknowledged write. Its answer supplies the id, and the times that the server chose. */
  apply(write: Write, answer?: Post): Result {
    const chosen = answer && (write.op === "post" ? answer.createdAt : answer.editedAt);
    return this.batch([write], chosen ? Date.parse(chosen) : Date.now(), [answer])[0] as Result;
  }

  /** All or none: throws a `Refusal` if Fanline should refuse it. Only ids are taken from the answers. */
  batch(
    writes: readonly Write[],
    nowMs: number,
    answers: readonly (Post | undefined)[] = [],
    actor?: Actor,
  ): Result[] {
    const { state } = this;
    const results = state.atomically(() =>
      writes.map((write, at) => applyWrite(state, write, nowMs, answers[at], actor)),
    );
    this.purging ||= writes.some(({ op }) => op === "erase");
    return results;
  }

  import(rows: Iterable<Row>, nowMs = Date.now()): void {
    this.state.atomically(() => {
      for (const row of rows) importRow(this.state, row, nowMs);
    });
  }

  timeline(account: string): Post[] {
    return this.shown({ kind: "timeline", account });
  }

  shown(list: List): Post[] {
    const entries = this.candidates(list, [NOW]).filter((entry) => this.isIn(list, entry));
    return entries.map(
      (entry) => present(entry, "viewer" in list ? this.viewer(list.viewer) : undefined) as Post,
    );
  }

  post(ref: Ref, viewer?: Viewer): Post | undefined {
    const entry = this.visible(ref, viewer);
    return entry && present(entry, this.viewer(viewer));
  }

  visible(ref: Ref, viewer?: Viewer, instant = NOW): Entry | undefined {
    const entry = this.state.find(ref);
    return entry && isShownTo(this.viewer(viewer, instant), entry, instant) ? entry : undefined;
  }

  /** The latest first. */
  list(name: string, list: AccountList): string[] {
    const [relation, direction] = LISTS[list];
    const account = this.state.peek(name);
    return [...this.state.names.keys()]
      .map((other) => {
        const [from, to] =
          direction === "in" ? [this.state.peek(other), account] : [account, this.state.peek(other)];
        return { other, since: from.links[relation].get(to)?.at() ?? 0 };
      })
      .filter(({ since }) => since > 0)
      .sort((a, b) => b.since - a.since)
      .map(({ other }) => other);
  }

  /** Undefined if the viewer may not know of it. */
  account(id: string, viewer?: Viewer) {
    const account = this.state.peek(id);
    const access = accessTo(this.viewer(viewer), account);
    if (access !== "open") return access === "closed" ? { id, private: true } : undefined;
    return compact({
      id,
      followerCount: this.list(id, "followers").length,
      followingCount: this.list(id, "following").length,
      postCount: account.carried.filter((entry) =>
        [entry, ...originalsOf(entry)].every((each) => contentAt(each)),
      ).length,
      private: account.private.at() ?? false,
      data: account.data.at(),
    });
  }

  viewer(name: Viewer, instant = NOW): Account | undefined {
    if (name === null) return VISITOR;
    return name === undefined ? undefined : this.state.peek(name, instant);
  }

  /** Every post that could be in the list at these instants, in feed order. */
  candidates(list: List, instants: readonly number[]): Entry[] {
    if (list.kind === "replies") return (this.state.find(list.post)?.children ?? []).toSorted(feedOrder);
    const owners = new Set(instants.map((instant) => this.state.peek(list.account, instant)));
    const followed =
      list.kind === "timeline" ? [...owners].flatMap(({ links }) => [...links.follow.keys()]) : [];
    return [...new Set([...owners, ...followed].flatMap(({ carried }) => carried))].sort(feedOrder);
  }

  isIn(list: List, entry: Entry, instant = NOW): boolean {
    if (list.kind === "timeline")
      return whyNotInTimeline(this.state.peek(list.account, instant), entry, instant).length === 0;
    const viewer = this.viewer(list.viewer, instant);
    if (!isShownTo(viewer, entry, instant)) return false;
    if (list.kind === "replies") return entry.parent?.as === "reply" && entry.parent.entry.id === list.post;
    const account = this.state.peek(list.account, instant);
    return accessTo(viewer, account, instant) === "open" && [entry.author, ...entry.feeds].includes(account);
  }

  /** Which post an item of a page is. This is how an imported post's id becomes known. */
  identify(item: Post): Entry | undefined {
    const known = this.state.byId.get(item.id as string);
    if (known) return known;
    const traits = ({ author, createdAt, text, data, type, externalId }: Post) => [
      author,
      createdAt,
      text,
      data,
      type,
      externalId,
    ];
    const wanted = traits(item);
    const entry = this.state.imported.findLast(
      ({ id, first }) => !id && first.text === item.text && isDeepStrictEqual(traits(first), wanted),
    );
    return entry && this.state.learn(entry, item.id);
  }

  /** The post as it will be once the purge has taken erased names out of it. */
  purged(post: Post): Post {
    const entry = this.state.byId.get(post.id as string);
    if (!this.purging || !entry) return post;
    return withoutErased({ ...post, original: post.original && this.purged(post.original) }, entry);
  }
}
