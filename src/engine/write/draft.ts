import type { AccountKey, Change, ChangeBody } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import { firstIdAt, POSTS_PER_MILLISECOND, type PostId, timeOf } from "../../model/post-id.js";
import type { AccountRow, Delta, FollowRow, Head, RowChange, StoredPost } from "../../ports/store.js";

/** The stored rows that a group of writes may touch. */
export interface Loaded {
  accounts: AccountRow[];
  posts: StoredPost[];
  follows: FollowRow[];
  lastIds: PostId[];
}

type Rows<Key, Row> = Map<Key, RowChange<Row>>;

function changed<Row>(rows: Rows<unknown, Row>): RowChange<Row>[] {
  return [...rows.values()].filter(({ before, after }) => before !== after);
}

/**
 * A group's rows, changed in memory by one write after another and then saved together. That keeps the rules
 * of writing synchronous and free of SQL, and a group costs the same few statements whatever its size.
 */
export class Draft {
  private readonly accounts: Rows<AccountKey, AccountRow> = new Map();
  private readonly posts: Rows<PostId, StoredPost> = new Map();
  private readonly follows: Rows<string, FollowRow> = new Map();
  private readonly keysByName = new Map<string, AccountKey>();
  private readonly idsByAlias = new Map<string, PostId>();
  private readonly lastIds = new Map<number, PostId>();
  private readonly changes: Change[] = [];
  private undo: [map: Map<unknown, unknown>, key: unknown, previous: unknown][] = [];

  constructor(
    private head: Head,
    loaded: Loaded,
  ) {
    for (const row of loaded.accounts) {
      this.accounts.set(row.key, { before: row, after: row });
      this.keysByName.set(row.name, row.key);
    }
    for (const row of loaded.posts) {
      this.posts.set(row.id, { before: row, after: row });
      if (row.alias) this.idsByAlias.set(`${row.author}:${row.alias}`, row.id);
    }
    for (const row of loaded.follows)
      this.follows.set(`${row.follower}:${row.followee}`, { before: row, after: row });
    for (const id of loaded.lastIds) this.lastIds.set(timeOf(id), id);
  }

  get nowMs(): number {
    return this.head.timeMs;
  }

  /** Keeps all that `work` does, or, if it throws, none of it. */
  atomically<Result>(work: () => Result): Result {
    const head = { ...this.head };
    const changeCount = this.changes.length;
    this.undo = [];
    try {
      return work();
    } catch (error) {
      for (const [map, key, previous] of this.undo.reverse()) {
        if (previous === undefined) map.delete(key);
        else map.set(key, previous);
      }
      this.head = head;
      this.changes.length = changeCount;
      throw error;
    }
  }

  findAccount(name: string): AccountRow | undefined {
    const key = this.keysByName.get(name);
    return key === undefined ? undefined : this.accountAt(key);
  }

  /** An account exists from its first use. */
  account(name: string): AccountRow {
    const found = this.findAccount(name);
    if (found) return found;
    const row = { key: ++this.head.lastAccount, name, followers: 0, following: 0, posts: 0, data: null };
    this.set(this.keysByName, name, row.key);
    this.putAccount(row);
    return row;
  }

  accountAt(key: AccountKey): AccountRow {
    return (this.accounts.get(key) as RowChange<AccountRow>).after;
  }

  putAccount(row: AccountRow): void {
    this.put(this.accounts, row.key, row);
  }

  count(key: AccountKey, counter: "followers" | "following" | "posts", step: 1 | -1): void {
    const row = { ...this.accountAt(key) };
    row[counter] += step;
    this.putAccount(row);
  }

  post(id: PostId | undefined): StoredPost | undefined {
    return id === undefined ? undefined : this.posts.get(id)?.after;
  }

  postByAlias(author: AccountKey, alias: string): StoredPost | undefined {
    return this.post(this.idsByAlias.get(`${author}:${alias}`));
  }

  putPost(row: StoredPost): void {
    this.put(this.posts, row.id, row);
    if (row.alias) this.set(this.idsByAlias, `${row.author}:${row.alias}`, row.id);
    const timeMs = timeOf(row.id);
    if (row.id > (this.lastIds.get(timeMs) ?? -1n)) this.set(this.lastIds, timeMs, row.id);
  }

  nextId(timeMs: number): PostId {
    const last = this.lastIds.get(timeMs);
    if (last === undefined) return firstIdAt(timeMs);
    if (timeOf(last + 1n) === timeMs) return last + 1n;
    throw new FanlineError("conflict", `At most ${POSTS_PER_MILLISECOND} posts can share one createdAt`);
  }

  follow(follower: AccountKey, followee: AccountKey): FollowRow | undefined {
    return this.follows.get(`${follower}:${followee}`)?.after;
  }

  putFollow(row: FollowRow): void {
    this.put(this.follows, `${row.follower}:${row.followee}`, row);
  }

  /** A position for something that needs its place in the order, but no entry in the log. */
  nextPosition(): number {
    return ++this.head.position;
  }

  /** Gives the change's position. */
  log(change: ChangeBody): number {
    const position = this.nextPosition();
    this.changes.push({ ...change, position });
    return position;
  }

  /** Undefined if there is nothing to save. */
  delta(): Delta | undefined {
    const [accounts, posts, follows] = [changed(this.accounts), changed(this.posts), changed(this.follows)];
    if (accounts.length + posts.length + follows.length === 0) return undefined;
    // Each commit has a position of its own, even one that readers need not know of.
    if (this.changes.length === 0) this.nextPosition();
    return { accounts, posts, follows, changes: this.changes, head: this.head };
  }

  private put<Key, Row>(rows: Rows<Key, Row>, key: Key, after: Row): void {
    this.set(rows, key, { before: rows.get(key)?.before, after });
  }

  private set<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): void {
    this.undo.push([map, key, map.get(key)]);
    map.set(key, value);
  }
}
