// What Fanline should answer, worked out the plain way. It imports nothing from src, so it shares no mistake with it.
import { isDeepStrictEqual } from "node:util";

export interface Post {
  /** Unknown, for an imported post, until a page shows it. */
  id?: string;
  author: string;
  createdAt: string;
  text?: string;
  data?: unknown;
  type?: string;
  externalId?: string;
  feeds?: string[];
  editedAt?: string;
}

export type NewPost = Omit<Post, "id" | "createdAt" | "editedAt"> & { createdAt?: string };
export type Ref = string | { author: string; externalId: string };

export type Write =
  | ({ op: "post" } & NewPost)
  | { op: "editPost"; post: Ref; text?: string | null; data?: unknown }
  | { op: "deletePost"; post: Ref }
  | { op: "follow" | "unfollow"; follower: string; followee: string }
  | { op: "updateAccount"; account: string; data: unknown };

export type Row = ({ kind: "post" } & NewPost) | { kind: "follow"; follower: string; followee: string };

export interface Result {
  changed: boolean;
  post?: Post;
}

/** One post through time. An instant is the number of batches applied so far. */
export interface Entry {
  id: string | undefined;
  timeMs: number;
  /** Counts all posts, and breaks ties of time. */
  order: number;
  imported: boolean;
  born: number;
  first: Post;
  /** Edits, and last perhaps the delete. */
  changes?: { instant: number; post: Post | undefined }[];
}

/** A home timeline, or the posts that one account carries. */
export interface List {
  kind: "timeline" | "posts";
  account: string;
}

export interface Moment {
  instant: number;
  posts: number;
  sources: ReadonlySet<string>;
}

export class Refusal extends Error {
  constructor(readonly code: string) {
    super(`The write should be refused as ${code}`);
  }
}

export function contentAt({ born, first, changes }: Entry, instant: number): Post | undefined {
  if (instant < born) return undefined;
  const change = changes?.findLast((candidate) => candidate.instant <= instant);
  return change ? change.post : first;
}

export const feedOrder = (a: Entry, b: Entry): number => b.timeMs - a.timeMs || b.order - a.order;

const iso = (timeMs: number): string => new Date(timeMs).toISOString();
const pair = (first: string, second: string): string => `${first}\n${second}`;
const compact = <Fields extends object>(fields: Fields): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Fields;
const essence = ({ text, data, type, feeds }: NewPost) => [text, data, type, new Set(feeds)];

class Account {
  readonly carried: Entry[] = [];
  /** Each to the serial number of the follow. */
  readonly following = new Map<string, number>();
  readonly followers = new Map<string, number>();
  data: unknown;
}

export class Oracle {
  instant = 0;
  private posts = 0;
  private follows = 0;
  private readonly accounts = new Map<string, Account>();
  private readonly byId = new Map<string, Entry>();
  /** Null where the id was deleted before any post had it. */
  private readonly byExternalId = new Map<string, Entry | null>();
  private readonly unfollowed = new Map<string, true>();
  private readonly watches = new Map<Moment[], List>();
  private undo: (() => void)[] = [];

  /** Records an acknowledged write. Its answer supplies the id, and the times that the server chose. */
  apply(write: Write, answer?: Post): Result {
    const chosen = answer && (write.op === "post" ? answer.createdAt : answer.editedAt);
    return this.batch([write], chosen ? Date.parse(chosen) : Date.now(), [answer])[0] as Result;
  }

  /** All or none: throws a `Refusal` if Fanline should refuse it. Only ids are taken from the answers. */
  batch(writes: readonly Write[], nowMs: number, answers: readonly (Post | undefined)[] = []): Result[] {
    return this.atomically(() => writes.map((write, at) => this.write(write, nowMs, answers[at]?.id)));
  }

  /** An import adds what is missing, and never overrides a delete or an unfollow. */
  import(rows: Iterable<Row>, nowMs = Date.now()): void {
    this.atomically(() => {
      for (const row of rows) {
        this.undo.length = 0;
        if (row.kind === "follow") {
          if (!this.unfollowed.has(pair(row.follower, row.followee))) this.follow(row.follower, row.followee);
        } else if (!row.externalId || !this.byExternalId.has(pair(row.author, row.externalId))) {
          this.add(row, nowMs, undefined, true);
        }
      }
    });
  }

  timeline(account: string): Post[] {
    return this.shown({ kind: "timeline", account });
  }

  shown(list: List): Post[] {
    return this.carriedBy(this.moment(list).sources).flatMap((entry) => this.current(entry) ?? []);
  }

  post(ref: Ref): Post | undefined {
    const entry = this.find(ref);
    return entry ? this.current(entry) : undefined;
  }

  /** The latest follow first. */
  list(account: string, direction: "followers" | "following"): string[] {
    return [...this.at(account)[direction]].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  }

  account(id: string) {
    const { followers, following, carried, data } = this.at(id);
    const postCount = carried.filter((entry) => contentAt(entry, this.instant)).length;
    const counts = { followerCount: followers.size, followingCount: following.size, postCount };
    return compact({ id, ...counts, private: false, data });
  }

  /** Every post that these accounts have ever carried, in feed order. */
  carriedBy(sources: Iterable<string>): Entry[] {
    return [...new Set([...sources].flatMap((source) => this.at(source).carried))].sort(feedOrder);
  }

  /** Records the list's moments from now until the returned function is called. */
  watch(list: List): () => Moment[] {
    const moments = [this.moment(list)];
    this.watches.set(moments, list);
    return () => {
      this.watches.delete(moments);
      return moments;
    };
  }

  /** Which post an item of a page is. This is how an imported post's id becomes known. */
  identify(item: Post): Entry | undefined {
    const known = this.byId.get(item.id as string);
    if (known) return known;
    const { id, author, externalId } = item;
    const isTwin = (entry: Entry) => !entry.id && isDeepStrictEqual({ ...entry.first, id }, item);
    const entry = externalId ? this.find({ author, externalId }) : this.at(author).carried.findLast(isTwin);
    return entry && !entry.id ? this.learn(entry, id) : undefined;
  }

  private learn(entry: Entry, id: string | undefined): Entry {
    entry.id ??= id;
    if (entry.id) this.byId.set(entry.id, entry);
    return entry;
  }

  private moment({ kind, account }: List): Moment {
    const followed = kind === "timeline" ? this.at(account).following.keys() : [];
    return { instant: this.instant, posts: this.posts, sources: new Set([account, ...followed]) };
  }

  private current(entry: Entry): Post | undefined {
    const post = contentAt(entry, this.instant);
    return post && (entry.id ? { id: entry.id, ...post } : post);
  }

  private at(name: string): Account {
    const account = this.accounts.get(name) ?? new Account();
    this.accounts.set(name, account);
    return account;
  }

  private find(ref: Ref): Entry | null | undefined {
    return typeof ref === "string"
      ? this.byId.get(ref)
      : this.byExternalId.get(pair(ref.author, ref.externalId));
  }

  private atomically<Value>(work: () => Value): Value {
    this.instant++;
    try {
      return work();
    } catch (error) {
      for (const step of this.undo.reverse()) step();
      throw error;
    } finally {
      this.undo = [];
      for (const [moments, list] of this.watches) moments.push(this.moment(list));
    }
  }

  private put<Value>(map: Map<string, Value>, key: string, value: Value | undefined): void {
    const assign = (to: Value | undefined) => (to === undefined ? map.delete(key) : map.set(key, to));
    const previous = map.get(key);
    this.undo.push(() => assign(previous));
    assign(value);
  }

  private append<Item>(items: Item[], item: Item): void {
    items.push(item);
    this.undo.push(() => items.pop());
  }

  private write(write: Write, nowMs: number, id: string | undefined): Result {
    switch (write.op) {
      case "post":
        return this.create(write, nowMs, id);
      case "editPost": {
        const entry = this.find(write.post);
        const post = entry && contentAt(entry, this.instant);
        if (!post) throw new Refusal("not_found");
        const { text = post.text, data = post.data } = write;
        const edited = compact({ ...post, text, data }) as Post;
        const changed = !isDeepStrictEqual(edited, post);
        if (changed) this.change(entry, { ...edited, editedAt: iso(nowMs) });
        return { changed, post: this.current(this.learn(entry, id)) };
      }
      case "deletePost": {
        const entry = this.find(write.post);
        if (entry && this.current(entry)) this.change(entry, undefined);
        else if (entry !== undefined || typeof write.post === "string") return { changed: false };
        else this.put(this.byExternalId, pair(write.post.author, write.post.externalId), null);
        return { changed: true };
      }
      case "follow":
        return { changed: this.follow(write.follower, write.followee) };
      case "unfollow": {
        const { follower, followee } = write;
        const changed = this.at(follower).following.has(followee);
        this.put(this.unfollowed, pair(follower, followee), true);
        this.put(this.at(follower).following, followee, undefined);
        this.put(this.at(followee).followers, follower, undefined);
        return { changed };
      }
      case "updateAccount": {
        const account = this.at(write.account);
        const { data } = account;
        this.undo.push(() => Object.assign(account, { data }));
        account.data = write.data;
        return { changed: !isDeepStrictEqual(data, write.data) };
      }
    }
  }

  private create(input: NewPost, nowMs: number, id: string | undefined): Result {
    const { author, externalId, createdAt } = input;
    const timeMs = createdAt === undefined ? undefined : Date.parse(createdAt);
    const known = externalId ? this.find({ author, externalId }) : undefined;
    if (known === undefined) {
      if (timeMs !== undefined && timeMs > nowMs + 60_000) throw new Refusal("invalid_input");
      return { changed: true, post: this.current(this.add(input, nowMs, id, false)) };
    }
    const post = known && this.current(known);
    if (!post) throw new Refusal("gone");
    const repeats = [known.first, post].some((said) => isDeepStrictEqual(essence(said), essence(input)));
    if (!repeats || (timeMs ?? known.timeMs) !== known.timeMs) throw new Refusal("conflict");
    return { changed: false, post: this.current(this.learn(known, id)) };
  }

  private add(input: NewPost, nowMs: number, id: string | undefined, imported: boolean): Entry {
    const { author, text, data, type, externalId } = input;
    const timeMs = input.createdAt === undefined ? nowMs : Math.min(Date.parse(input.createdAt), nowMs);
    const feeds = input.feeds?.length ? [...new Set(input.feeds)] : undefined;
    const first = compact({ author, createdAt: iso(timeMs), text, data, type, externalId, feeds });
    const entry: Entry = { id, timeMs, order: ++this.posts, imported, born: this.instant, first };
    if (id) this.put(this.byId, id, entry);
    if (externalId) this.put(this.byExternalId, pair(author, externalId), entry);
    for (const carrier of new Set([author, ...(feeds ?? [])])) this.append(this.at(carrier).carried, entry);
    return entry;
  }

  private change(entry: Entry, post: Post | undefined): void {
    entry.changes ??= [];
    this.append(entry.changes, { instant: this.instant, post });
  }

  private follow(follower: string, followee: string): boolean {
    if (follower === followee || this.at(follower).following.has(followee)) return false;
    this.put(this.at(follower).following, followee, ++this.follows);
    this.put(this.at(followee).followers, follower, this.follows);
    return true;
  }
}
