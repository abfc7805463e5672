import { externalAlias } from "../../../model/alias.js";
import type { AccountKey } from "../../../model/change.js";
import type { ErasedName } from "../../../model/erased-name.js";
import type { ParsedPostRef } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import type { PostId } from "../../../model/post-id.js";
import { idInRef, isByExternalId } from "../../../model/post-ref.js";
import type { MemberKey } from "../../../ports/notification-store.js";
import {
  type AccountRow,
  carriersOf,
  isPrivacySettled,
  type LinkRow,
  type ReactionRow,
  type RepostRow,
  type StoredPost,
  shareOf,
  subjectOf,
  type TallyRow,
} from "../../../ports/rows.js";
import type { WriteTransaction } from "../../../ports/write-transaction.js";

/** The stored rows that a group of writes may touch. */
export interface Loaded {
  accounts: AccountRow[];
  erasedNames: ErasedName[];
  posts: StoredPost[];
  links: LinkRow[];
  reactions: ReactionRow[];
  tallies: TallyRow[];
  notified: MemberKey[];
  reposts: RepostRow[];
  /** The posts that may be gone after these writes, and have more reposts than were loaded. */
  partlyLoaded: ReadonlySet<PostId>;
  lastIds: PostId[];
}

/** An account by its name or its key. */
type Who = string | AccountKey;

type Named = { author: string; externalId?: string | null | undefined };

const STRANDED_PER_COMMIT = 500;

/** What a group of writes will look at, gathered first so that it takes one query a table. */
export class Needs {
  readonly timesMs = new Set<number>();
  /** Whether to find out which of the unused names were erased. */
  erasedNames = false;
  /** Hashes of names whose last erasure is wanted, used or not. */
  readonly nameHashes = new Set<string>();
  /** Notifications that an import may add, looked up so that it does not add one twice. */
  readonly notifications: [actor: string, recipient: string, topic: string][] = [];
  /** The posts that have been asked for. */
  readonly posts: ParsedPostRef[] = [];
  private readonly names = new Set<string>();
  private readonly keys = new Set<AccountKey>();
  private readonly ids = new Set<PostId>();
  private readonly aliases: [author: string, alias: string][] = [];
  private readonly pairs: [actor: Who, target: Who][] = [];
  private readonly reactions: [account: Who, post: ParsedPostRef, kind: string][] = [];
  private readonly feeds = new Set<string>();
  private readonly closing = new Set<string>();
  private readonly newReposts: [repost: Named, original: ParsedPostRef][] = [];
  private readonly burials: ParsedPostRef[] = [];
  private readonly gone: PostId[] = [];
  private ancestors = false;

  constructor(readonly nowMs: number) {}

  account(who: Who): void {
    if (typeof who === "string") this.names.add(who);
    else this.keys.add(who);
  }

  alias(author: string, alias: string): void {
    this.account(author);
    this.aliases.push([author, alias]);
  }

  /** With it come the accounts that carry it, its parent and originals, and their tallies. */
  post(ref: ParsedPostRef): void {
    this.posts.push(ref);
    const id = isByExternalId(ref) ? this.alias(ref.author, externalAlias(ref.externalId)) : idInRef(ref);
    if (typeof id === "bigint") this.ids.add(id);
  }

  /** For `Draft.isAbandoned`. */
  feed(name: string): void {
    this.account(name);
    this.feeds.add(name);
  }

  /** An account that may go private, with its early followers. */
  closingAccount(name: string): void {
    this.account(name);
    this.closing.add(name);
  }

  /** A post that a new one points at, with the ancestors that hold its audiences. */
  parent(ref: ParsedPostRef): void {
    this.post(ref);
    this.ancestors = true;
  }

  /** A bare repost that may be made, with those that its author has made of the same post. */
  newRepost(repost: Named, original: ParsedPostRef): void {
    this.newReposts.push([repost, original]);
  }

  /** A post that may be deleted, with the reposts that go with it. */
  burial(ref: ParsedPostRef): void {
    this.post(ref);
    this.burials.push(ref);
  }

  /** More of the reposts of a post that is gone. */
  repostsOf(id: PostId): void {
    this.gone.push(id);
  }

  /** The links of every kind from the one to the other. */
  pair(actor: Who, target: Who): void {
    this.account(actor);
    this.account(target);
    this.pairs.push([actor, target]);
  }

  reaction(account: Who, post: ParsedPostRef, kind: string): void {
    this.account(account);
    this.post(post);
    this.reactions.push([account, post, kind]);
  }

  async load(transaction: WriteTransaction): Promise<Loaded> {
    const named = await transaction.accountsByName([...this.names]);
    const keysByName = new Map(named.map(({ name, key }) => [name, key]));
    const keyOf = (who: Who): AccountKey | undefined => (typeof who === "string" ? keysByName.get(who) : who);

    const aliases = whole(this.aliases, ([author, alias]) => [keyOf(author), alias] as const);
    const wanted = (await transaction.postsById([...this.ids])).concat(
      await transaction.postsByAlias(aliases),
    );
    const byId = new Map(wanted.map((post) => [post.id, post]));
    const byAlias = new Map(wanted.map((post) => [`${post.author}:${post.alias}`, post]));
    const postOf = (ref: ParsedPostRef): StoredPost | undefined =>
      isByExternalId(ref)
        ? byAlias.get(`${keyOf(ref.author)}:${externalAlias(ref.externalId)}`)
        : byId.get(idInRef(ref) as PostId);

    // A write may name a bare repost that an earlier one of the group makes, and then goes to that one's original.
    const planned = new Map<string, PostId[]>();
    const subjectsOf = (ref: ParsedPostRef): PostId[] => {
      const post = postOf(ref);
      return post ? [subjectOf(post)] : (isByExternalId(ref) && planned.get(planKey(ref))) || [];
    };
    const joined: RepostShare[] = [];
    for (const [{ author, externalId }, ref] of this.newReposts) {
      const [key, originals] = [keyOf(author), subjectsOf(ref)];
      if (key) for (const original of originals) joined.push([original, shareOf(original, key, "repost")]);
      if (!externalId) continue;
      const name = { author, externalId };
      planned.set(planKey(name), [...new Set([...subjectsOf(name), ...originals])]);
    }

    const buried = this.burials.flatMap((ref) => postOf(ref) ?? []);
    const shares = await loadShares(transaction, joined, buried);
    const related = new Set(joined.length > 0 ? shares.map(({ post }) => post) : []);
    for (const { thread } of wanted) {
      const above = (this.ancestors && thread?.above) || [];
      if (thread) for (const id of [thread.parent.id, ...thread.originals, ...above]) related.add(BigInt(id));
    }
    const posts = wanted.concat(await transaction.postsById([...related]));
    const tallies = await transaction.tallies(this.posts.length > 0 ? posts.map(({ id }) => id) : []);
    const reposted = new Set(tallies.flatMap(({ post, reposts }) => (reposts > 0 ? post : [])));
    const going = [...this.gone, ...buried.flatMap(({ id }) => (reposted.has(id) ? id : []))];
    const { stranded, partlyLoaded } = await loadStranded(transaction, going);
    const reposts = shares.concat(stranded);

    const followed = named.filter(({ name, followers }) => followers > 0 && this.closing.has(name));
    const early = await transaction.earlyFollows(followed.map(({ key }) => key));
    const pairs = whole(this.pairs, ([actor, target]) => [keyOf(actor), keyOf(target)] as const);
    for (const { actor, target } of early) pairs.push([actor, target]);

    const keys = new Set([
      ...this.keys,
      ...posts.flatMap(carriersOf),
      ...reposts.flatMap(({ carriers }) => carriers),
      ...early.map(({ actor }) => actor),
    ]);
    if (keys.size > 0) for (const { key } of named) keys.delete(key);

    // A reaction to a bare repost goes to its original, but an older one may be on the repost, so both are loaded.
    const reactions = this.reactions.flatMap(([who, ref, kind]) => {
      const [key, post] = [keyOf(who), postOf(ref)];
      const ids = new Set(subjectsOf(ref).concat(post?.id ?? []));
      return key ? Array.from(ids, (id): [AccountKey, PostId, string] => [key, id, kind]) : [];
    });
    const doubtful = new Set(this.feeds);
    for (const row of named) if (isPrivacySettled(row)) doubtful.delete(row.name);
    if (this.erasedNames) for (const name of this.names) if (!keysByName.has(name)) doubtful.add(name);
    return {
      accounts: named.concat(await transaction.accountsByKey([...keys])),
      erasedNames: await transaction.erasedNames([...doubtful], [...this.nameHashes]),
      posts,
      links: await transaction.links(pairs),
      reactions: await transaction.reactions(reactions),
      notified: await transaction.notified(
        whole(
          this.notifications,
          ([actor, recipient, topic]) => [keyOf(actor), keyOf(recipient), topic] as const,
        ).map(([actor, recipient, topic]) => ({ actor, recipient, topic })),
      ),
      tallies,
      reposts,
      partlyLoaded,
      lastIds: await transaction.lastIds([...this.timesMs]),
    };
  }
}

const planKey = ({ author, externalId }: Named): string => JSON.stringify([author, externalId]);

type RepostShare = [original: PostId, share: bigint];

/**
 * The rows of the reposts that may be deleted, and the oldest of their shares and of those that may be joined. One
 * account can have any number in a share, so it is read only as far as repeats are looked for after the deletions.
 */
async function loadShares(
  transaction: WriteTransaction,
  joined: RepostShare[],
  buried: StoredPost[],
): Promise<RepostRow[]> {
  const own = buried.flatMap(({ id, author, thread }): [...RepostShare, post: PostId][] =>
    thread && thread.parent.as !== "reply"
      ? [[BigInt(thread.parent.id), shareOf(id, author, thread.parent.as), id]]
      : [],
  );
  const shares = new Map<string, RepostShare>();
  for (const [original, share] of [...joined, ...own]) shares.set(`${original}:${share}`, [original, share]);
  const oldest = await transaction.repostsByShare(
    [...shares.values()],
    LIMITS.bareRepostsPerAccount + own.length,
  );
  return oldest.concat(await transaction.reposts(own));
}

/** The reposts of these posts, then those of the quotes among them, and so on, as far as one commit has room. */
async function loadStranded(
  transaction: WriteTransaction,
  going: PostId[],
): Promise<{ stranded: RepostRow[]; partlyLoaded: Set<PostId> }> {
  const stranded: RepostRow[] = [];
  for (let originals = going; originals.length > 0; ) {
    const rows = await transaction.repostsOf(originals, STRANDED_PER_COMMIT - stranded.length);
    const quotes = rows.flatMap(({ post, share }) => (share === post ? post : []));
    if (stranded.push(...rows) === STRANDED_PER_COMMIT)
      return { stranded, partlyLoaded: new Set([...originals, ...quotes]) };
    originals = quotes;
  }
  return { stranded, partlyLoaded: new Set() };
}

type Whole<Tuple> = { -readonly [At in keyof Tuple]: NonNullable<Tuple[At]> };

/** Maps needs to keys, and drops those that name an unknown account or post, since no row can exist for them. */
function whole<Need, Tuple extends readonly unknown[]>(
  needs: Need[],
  keyOf: (need: Need) => Tuple,
): Whole<Tuple>[] {
  return needs.map(keyOf).filter((tuple) => !tuple.includes(undefined)) as Whole<Tuple>[];
}
