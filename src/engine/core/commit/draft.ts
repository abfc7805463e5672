import type { AccountKey, Change, ChangeBody } from "../../../model/change.js";
import { type ErasedName, hashName } from "../../../model/erased-name.js";
import { FanlineError } from "../../../model/errors.js";
import { firstIdAt, POSTS_PER_MILLISECOND, type PostId, timeOf } from "../../../model/post-id.js";
import { LAST_ACCOUNT_KEY, LINK, type LinkKind } from "../../../model/relations.js";
import { causeOf, type MemberKey } from "../../../ports/notification-store.js";
import {
  type AccountRow,
  type ErasureRow,
  isPrivacySettled,
  type LinkRow,
  newAccountRow,
  type ReactionRow,
  type RepostRow,
  type StoredPost,
  type TallyRow,
} from "../../../ports/rows.js";
import type { Delta, Head, Stranding } from "../../../ports/write-transaction.js";
import { DraftRows, GroupedRows, Journal } from "./journal.js";
import type { Loaded } from "./needs.js";

const LINK_KINDS = Object.keys(LINK).length;

const linkKey = (target: AccountKey, kind: LinkKind): number => target * LINK_KINDS + kind;

/**
 * A group's rows, changed in memory by one write after another and then saved together. That keeps the rules
 * of writing synchronous and free of SQL, and a group costs the same few statements whatever its size.
 */
export class Draft {
  readonly links: GroupedRows<AccountKey, number, LinkRow>;
  /** The marks of early follows, by target. They only lead to rows of `links`, which may since have gone. */
  readonly earlyFollows: GroupedRows<AccountKey, AccountKey, LinkRow>;
  readonly reactions: DraftRows<string, ReactionRow>;
  readonly tallies: DraftRows<PostId, TallyRow>;
  readonly reposts: GroupedRows<PostId, PostId, RepostRow>;
  readonly strandings: DraftRows<PostId, Stranding>;
  readonly partlyLoaded: ReadonlySet<PostId>;
  readonly erasures: DraftRows<string, ErasureRow>;
  readonly erasedNames: DraftRows<string, ErasedName>;
  readonly mentions: DraftRows<string, [account: AccountKey, post: PostId]>;
  /** Only for an import to tell which it has already. They are not saved with the draft. */
  readonly notifications: DraftRows<string, MemberKey>;
  private readonly accounts: DraftRows<AccountKey, AccountRow>;
  private readonly posts: DraftRows<PostId, StoredPost>;
  // These two indexes may hold outdated rows, so use them only to find a key, and then look the row up by that.
  private readonly named: DraftRows<string, AccountRow>;
  private readonly aliased: GroupedRows<AccountKey, string | null, StoredPost>;
  private readonly lastIds: DraftRows<number, PostId>;
  /** The rows that the present write has copied in order to count, which it may go on changing in place. */
  private readonly counted = new Set<AccountRow>();
  private readonly changes: Change[] = [];
  private readonly journal = new Journal();

  constructor(
    private head: Head,
    loaded: Loaded,
  ) {
    const { journal } = this;
    this.accounts = new DraftRows(journal, ({ key }) => key, loaded.accounts);
    this.posts = new DraftRows(journal, ({ id }) => id, loaded.posts);
    this.links = new GroupedRows(
      journal,
      ({ actor }) => actor,
      ({ target, kind }) => linkKey(target, kind),
      loaded.links,
    );
    this.earlyFollows = new GroupedRows(
      journal,
      ({ target }) => target,
      ({ actor }) => actor,
      loaded.links.filter(({ kind }) => kind === LINK.earlyFollow),
    );
    this.reactions = new DraftRows(
      journal,
      ({ account, post, kind }) => `${account}:${post}:${kind}`,
      loaded.reactions,
    );
    this.tallies = new DraftRows(journal, ({ post }) => post, loaded.tallies);
    this.reposts = new GroupedRows(
      journal,
      ({ original }) => original,
      ({ post }) => post,
      loaded.reposts,
    );
    this.strandings = new DraftRows<PostId, Stranding>(journal, ({ post }) => post, []);
    this.partlyLoaded = loaded.partlyLoaded;
    this.erasures = new DraftRows<string, ErasureRow>(journal, ({ account }) => String(account), []);
    this.mentions = new DraftRows<string, [AccountKey, PostId]>(journal, String, []);
    this.erasedNames = new DraftRows(journal, ({ hash }) => hash, loaded.erasedNames);
    this.notifications = new DraftRows(journal, causeOf, loaded.notified);
    this.named = new DraftRows(journal, ({ name }) => name, loaded.accounts);
    this.aliased = new GroupedRows(
      journal,
      ({ author }) => author,
      ({ alias }) => alias,
      loaded.posts,
    );
    this.lastIds = new DraftRows(journal, timeOf, loaded.lastIds);
  }

  get nowMs(): number {
    return this.head.timeMs;
  }

  /** Keeps all that `work` does, or, if it throws, none of it. */
  atomically<Result>(work: () => Result): Result {
    const head = { ...this.head };
    const changeCount = this.changes.length;
    this.journal.keep();
    this.counted.clear();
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
    const row = this.accounts.get(this.named.get(name)?.key ?? 0);
    return row?.name === name ? row : undefined;
  }

  /** Whether the name was erased, and has not been used since. */
  isErased(name: string): boolean {
    return !this.findAccount(name) && this.erasedAt(name) !== undefined;
  }

  /** When the name was last erased, whether or not it has been used since. */
  erasedAt(name: string): number | undefined {
    return this.erasureOf(name)?.timeMs;
  }

  /** Whether the name was private when it was erased, and nothing has settled its privacy since. */
  isAbandoned(name: string): boolean {
    const row = this.findAccount(name);
    return !(row && isPrivacySettled(row)) && this.erasureOf(name)?.private === true;
  }

  private erasureOf(name: string): ErasedName | undefined {
    return this.erasedNames.empty ? undefined : this.erasedNames.get(hashName(name));
  }

  /** An account exists from its first use. */
  account(name: string): AccountRow {
    const found = this.findAccount(name);
    if (found) return found;
    if (this.head.lastAccount === LAST_ACCOUNT_KEY) {
      throw new FanlineError("conflict", `A database holds at most ${LAST_ACCOUNT_KEY} accounts`);
    }
    const row = newAccountRow(++this.head.lastAccount, name, this.head.defaultPrivate);
    this.named.put(row);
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
    this.ownCopy(key)[counter] += step;
  }

  raiseStanding(key: AccountKey, standing: number): void {
    if (this.accountAt(key).standing < standing) this.ownCopy(key).standing = standing;
  }

  private ownCopy(key: AccountKey): AccountRow {
    let row = this.accountAt(key);
    if (!this.counted.has(row)) {
      row = { ...row };
      this.counted.add(row);
      this.accounts.put(row);
    }
    return row;
  }

  post(id: PostId | undefined): StoredPost | undefined {
    return id === undefined ? undefined : this.posts.get(id);
  }

  postByAlias(author: AccountKey, alias: string): StoredPost | undefined {
    return this.post(this.aliased.get(author, alias)?.id);
  }

  putPost(row: StoredPost): void {
    this.posts.put(row);
    if (row.alias) this.aliased.put(row);
    if (row.id > (this.lastIds.get(timeOf(row.id)) ?? -1n)) this.lastIds.put(row.id);
  }

  nextId(timeMs: number): PostId {
    const last = this.lastIds.get(timeMs);
    if (last === undefined) return firstIdAt(timeMs);
    if (timeOf(last + 1n) === timeMs) return last + 1n;
    throw new FanlineError("conflict", `At most ${POSTS_PER_MILLISECOND} posts can share one createdAt`);
  }

  link(actor: AccountKey, target: AccountKey, kind: LinkKind): LinkRow | undefined {
    return this.links.get(actor, linkKey(target, kind));
  }

  /** Whether the link is there, and has not been undone. */
  holds(actor: AccountKey, target: AccountKey, kind: LinkKind): boolean {
    return Boolean(this.link(actor, target, kind)?.since);
  }

  reaction(account: AccountKey, post: PostId, kind: string): ReactionRow | undefined {
    return this.reactions.get(`${account}:${post}:${kind}`);
  }

  setThreshold(value: number | null): void {
    this.head.threshold = value;
    this.log({ kind: "threshold", value });
  }

  /** Gives whether that changed anything. */
  setDefaultPrivate(value: boolean): boolean {
    if (value === this.head.defaultPrivate) return false;
    this.head.defaultPrivate = value;
    this.log({ kind: "defaultPrivate", value });
    return true;
  }

  /** A position for something that needs its place in the order, but no entry in the log. */
  nextPosition(): number {
    return ++this.head.position;
  }

  /** Gives the change's position. */
  log(change: ChangeBody): number {
    const position = this.nextPosition();
    this.changes.push({ position, ...change });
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
      reposts: this.reposts.changed(),
      strandings: this.strandings.all(),
      mentions: this.mentions.all(),
      erasedNames: this.erasedNames.changed().flatMap(({ after }) => after ?? []),
      erasures: this.erasures.all(),
    };
    if (this.changes.length === 0 && Object.values(rows).every(({ length }) => length === 0))
      return undefined;
    // Each commit has a position of its own, even one that readers need not know of.
    if (this.changes.length === 0) this.nextPosition();
    return { ...rows, changes: this.changes, head: this.head };
  }
}

/** Records a change and gives its position: the draft's log, or an import's summary of its chunk. */
export type Recorder = (change: ChangeBody) => number;
