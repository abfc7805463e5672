import type { AccountKey } from "../../model/change.js";
import type { PostId } from "../../model/post-id.js";
import type { WriteTransaction } from "../../ports/store.js";
import type { Draft, Loaded } from "./draft.js";

/** What a group of writes will look at, gathered first so that it takes one query a table. */
export class Needs {
  readonly names = new Set<string>();
  readonly ids = new Set<PostId>();
  readonly timesMs = new Set<number>();
  private readonly aliases: [author: string, alias: string][] = [];
  private readonly pairs: [follower: string, followee: string][] = [];

  constructor(readonly nowMs: number) {}

  alias(author: string, alias: string): void {
    this.names.add(author);
    this.aliases.push([author, alias]);
  }

  pair(follower: string, followee: string): void {
    this.names.add(follower).add(followee);
    this.pairs.push([follower, followee]);
  }

  async load(transaction: WriteTransaction): Promise<Loaded> {
    const accounts = await transaction.accountsByName([...this.names]);
    const keys = new Map(accounts.map(({ name, key }) => [name, key]));

    const aliases: [AccountKey, string][] = [];
    for (const [author, alias] of this.aliases) {
      const key = keys.get(author);
      if (key) aliases.push([key, alias]);
    }
    const pairs: [AccountKey, AccountKey][] = [];
    for (const [follower, followee] of this.pairs) {
      const [from, to] = [keys.get(follower), keys.get(followee)];
      if (from && to) pairs.push([from, to]);
    }

    const posts = (await transaction.postsById([...this.ids])).concat(
      await transaction.postsByAlias(aliases),
    );
    const carriers = new Set(posts.flatMap(({ author, feeds }) => [author, ...feeds]));
    if (carriers.size > 0) for (const { key } of accounts) carriers.delete(key);
    return {
      accounts: accounts.concat(await transaction.accountsByKey([...carriers])),
      posts,
      follows: await transaction.follows(pairs),
      lastIds: await transaction.lastIds([...this.timesMs]),
    };
  }
}

/** One caller's share of a commit. It is applied whole, or fails alone. */
export interface Operation<Result> {
  /** How many writes it holds. */
  size: number;
  declare(needs: Needs): void;
  apply(draft: Draft): Result;
}
