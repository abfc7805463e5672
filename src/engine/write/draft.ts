import type { AccountKey, Change, ChangeBody } from "../../model/change.js";
import { FanlineError } from "../../model/errors.js";
import { firstIdAt, POSTS_PER_MILLISECOND, type PostId, timeOf } from "../../model/post-id.js";
import { LAST_ACCOUNT_KEY, type LinkKind } from "../../model/relations.js";
import type { AccountRow, ErasureRow, LinkRow, ReactionRow, StoredPost, TallyRow } from "../../ports/rows.js";
import type { Delta, Head } from "../../ports/write-transaction.js";
import { DraftRows, Journal } from "./journal.js";

/** The stored rows that a group of writes may touch. */
export interface Loaded {
  accounts: AccountRow[];
  erasedNames: string[];
  posts: StoredPost[];
  links: LinkRow[];
  reactions: ReactionRow[];
  tallies: TallyRow[];
  lastIds: PostId[];
}

/**
 * A group's rows, changed in memory by one write after another and then saved together. That keeps the rules
 * of writing synchronous and free of SQL, and a group costs the same few statements whatever its size.
 */
export class Draft {
  readonly links: DraftRows<string, LinkRow>;
  readonly reactions: DraftRows<string, ReactionRow>;
  readonly tallies: DraftRows<PostId, TallyRow>;
  readonly erasures: DraftRows<string, ErasureRow>;
  readonly mentions: DraftRows<string, [account: AccountKey, post: PostId]>;
  private readonly accounts: DraftRows<AccountKey, AccountRow>;
  private readonly posts: DraftRows<PostId, StoredPost>;
  private readonly erasedNames: Set<string>;
  private readonly keysByName = new Map<string, AccountKey>();
  private readonly idsByAlias = new Map<string, PostId>();
  private readonly lastIds = new Map<number, PostId>();
  private readonly changes: Change[] = [];
  private readonly journal = new Journal();

  constructor(
    private head: Head,
    loaded: Loaded,
    private readonly defaultPrivate: boolean,
  ) {
    const { journal } = this;
    this.accounts = new DraftRows(journal, ({ key }) => key, loaded.accounts);
    this.posts = new DraftRows(journal, ({ id }) => id, loaded.posts);
    this.links = new DraftRows(
      journal,
      ({ actor, target, kind }) => `${actor}:${target}:${kind}`,
      loaded.links,
    );
    this.reactions = new DraftRows(
      journal,
      ({ account, post, kind }) => `${account}:${post}:${kind}`,
      loaded.reactions,
    );
    this.tallies = new DraftRows(journal, ({ post }) => post, loaded.tallies);
    this.erasures = new DraftRows<string, ErasureRow>(journal, ({ account }) => String(account), []);
    this.mentions = new DraftRows<string, [AccountKey, PostId]>(journal, String, []);
    this.erasedNames = new Set(loaded.erasedNames);
    for (const { name, key } of loaded.accounts) this.keysByName.set(name, key);
    for (const { id, author, alias } of loaded.posts)
      if (alias) this.idsByAlias.set(`${author}:${alias}`, id);
    for (const id of loaded.lastIds) this.lastIds.set(timeOf(id), id);
  }

  get nowMs(): number {
    return this.head.timeMs;
  }

  /** Keeps all that `work` does, or, if it throws, none of it. */
  atomically<Result>(work: () => Result): Result {
    const head = { ...this.head };
    const changeCount = this.changes.length;
    this.journal.keep();
    try {
      return work();
    } catch (error) {
      this.journal.undo();
      this.head = head;
      this.changes.length = changeCount;
      throw error;
    }
  }

  findAccount(name: string): AccountRow | undefined {
    const row = this.accounts.get(this.keysByName.get(name) ?? 0);
    return row?.name === name ? row : undefined;
  }

  /** Whether the name was erased, and has not been used since. */
  isErased(name: string): boolean {
    return !this.findAccount(name) && (this.erasedNames.has(name) || this.keysByName.has(name));
  }

  /** An account exists from its first use. */
  account(name: string): AccountRow {
    const found = this.findAccount(name);
    if (found) return found;
    if (this.head.lastAccount === LAST_ACCOUNT_KEY) {
      throw new FanlineError("conflict", `A database holds at most ${LAST_ACCOUNT_KEY} accounts`);
    }
    const row = {
      key: ++this.head.lastAccount,
      name,
      followers: 0,
      following: 0,
      posts: 0,
      data: null,
      private: this.defaultPrivate,
      privateSet: false,
      erased: false,
      pin: null,
      changed: 0,
    };
    this.journal.set(this.keysByName, name, row.key);
    this.accounts.put(row);
    return row;
  }

  accountAt(key: AccountKey): AccountRow {
    return this.accounts.get(key) as AccountRow;
  }

  putAccount(row: AccountRow): void {
    this.accounts.put(row);
  }

  count(key: AccountKey, counter: "followers" | "following" | "posts", step: 1 | -1): void {
    const row = { ...this.accountAt(key) };
    row[counter] += step;
    this.accounts.put(row);
  }

  post(id: PostId | undefined): StoredPost | undefined {
    return id === undefined ? undefined : this.posts.get(id);
  }

  postByAlias(author: AccountKey, alias: string): StoredPost | undefined {
    return this.post(this.idsByAlias.get(`${author}:${alias}`));
  }

  putPost(row: StoredPost): void {
    this.posts.put(row);
    if (row.alias) this.journal.set(this.idsByAlias, `${row.author}:${row.alias}`, row.id);
    const timeMs = timeOf(row.id);
    if (row.id > (this.lastIds.get(timeMs) ?? -1n)) this.journal.set(this.lastIds, timeMs, row.id);
  }

  nextId(timeMs: number): PostId {
    const last = this.lastIds.get(timeMs);
    if (last === undefined) return firstIdAt(timeMs);
    if (timeOf(last + 1n) === timeMs) return last + 1n;
    throw new FanlineError("conflict", `At most ${POSTS_PER_MILLISECOND} posts can share one createdAt`);
  }

  link(actor: AccountKey, target: AccountKey, kind: LinkKind): LinkRow | undefined {
    return this.links.get(`${actor}:${target}:${kind}`);
  }

  reaction(account: AccountKey, post: PostId, kind: string): ReactionRow | undefined {
    return this.reactions.get(`${account}:${post}:${kind}`);
  }

  setThreshold(value: number | null): void {
    this.head.threshold = value;
    this.log({ kind: "threshold", value });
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
    const rows = {
      accounts: this.accounts.changed(),
      posts: this.posts.changed(),
      links: this.links.changed(),
      reactions: this.reactions.changed(),
      tallies: this.tallies.changed(),
      mentions: this.mentions.changed().flatMap(({ after }) => (after ? [after] : [])),
      erasures: this.erasures.changed().flatMap(({ after }) => after ?? []),
    };
    if (this.changes.length === 0 && Object.values(rows).every(({ length }) => length === 0))
      return undefined;
    // Each commit has a position of its own, even one that readers need not know of.
    if (this.changes.length === 0) this.nextPosition();
    return { ...rows, changes: this.changes, head: this.head };
  }
}
