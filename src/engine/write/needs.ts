import { externalAlias } from "../../model/alias.js";
import type { AccountKey } from "../../model/change.js";
import type { ParsedPostRef } from "../../model/inputs.js";
import type { PostId } from "../../model/post-id.js";
import { idInRef, isByExternalId } from "../../model/post-ref.js";
import type { WriteTransaction } from "../../ports/write-transaction.js";
import type { Draft, Loaded } from "./draft.js";

/** An account by its name or its key. */
type Who = string | AccountKey;

/** What a group of writes will look at, gathered first so that it takes one query a table. */
export class Needs {
  readonly timesMs = new Set<number>();
  /** Whether to find out which of the unused names were erased. */
  erasedNames = false;
  /** Hashes of names whose last erasure is wanted, used or not. */
  readonly nameHashes = new Set<string>();
  /** Causes that may be among the notifications already. */
  readonly notifications: [actor: string, recipient: string, topic: string][] = [];
  private readonly names = new Set<string>();
  private readonly keys = new Set<AccountKey>();
  private readonly ids = new Set<PostId>();
  private readonly aliases: [author: string, alias: string][] = [];
  private readonly pairs: [actor: Who, target: Who][] = [];
  private readonly reactions: [account: Who, post: ParsedPostRef, kind: string][] = [];
  private tallies = false;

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
    this.tallies = true;
    const id = isByExternalId(ref) ? this.alias(ref.author, externalAlias(ref.externalId)) : idInRef(ref);
    if (typeof id === "bigint") this.ids.add(id);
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
    const parents = new Set(
      wanted.flatMap(({ thread }) => (thread ? [thread.parent.id, ...thread.originals].map(BigInt) : [])),
    );
    const posts = wanted.concat(await transaction.postsById([...parents]));

    const keys = new Set([...this.keys, ...posts.flatMap(({ author, feeds }) => [author, ...feeds])]);
    if (keys.size > 0) for (const { key } of named) keys.delete(key);

    const idsByAlias = new Map(wanted.map(({ id, author, alias }) => [`${author}:${alias}`, id]));
    const idOf = (ref: ParsedPostRef): PostId | undefined =>
      isByExternalId(ref)
        ? idsByAlias.get(`${keyOf(ref.author)}:${externalAlias(ref.externalId)}`)
        : idInRef(ref);
    const reactions = whole(this.reactions, ([who, ref, kind]) => [keyOf(who), idOf(ref), kind] as const);
    const unused = this.erasedNames ? [...this.names].filter((name) => !keysByName.has(name)) : [];
    return {
      accounts: named.concat(await transaction.accountsByKey([...keys])),
      erasedNames: await transaction.erasedNames(unused, [...this.nameHashes]),
      posts,
      links: await transaction.links(
        whole(this.pairs, ([actor, target]) => [keyOf(actor), keyOf(target)] as const),
      ),
      reactions: await transaction.reactions(reactions),
      tallies: await transaction.tallies(this.tallies ? posts.map(({ id }) => id) : []),
      notified: await transaction.notified(
        whole(
          this.notifications,
          ([actor, recipient, topic]) => [keyOf(actor), keyOf(recipient), topic] as const,
        ).map(([actor, recipient, topic]) => ({ actor, recipient, topic })),
      ),
      lastIds: await transaction.lastIds([...this.timesMs]),
    };
  }
}

type Whole<Tuple> = { -readonly [At in keyof Tuple]: NonNullable<Tuple[At]> };

/** No row can be stored for an account or a post that is not. */
function whole<Need, Tuple extends readonly unknown[]>(
  needs: Need[],
  keyOf: (need: Need) => Tuple,
): Whole<Tuple>[] {
  return needs.map(keyOf).filter((tuple) => !tuple.includes(undefined)) as Whole<Tuple>[];
}

/** One caller's share of a commit. It is applied whole, or fails alone. */
export interface Operation<Result> {
  /** How many writes it holds. */
  size: number;
  /** About how much text and data it holds. */
  bytes?: number;
  declare(needs: Needs): void;
  apply(draft: Draft): Result;
}
