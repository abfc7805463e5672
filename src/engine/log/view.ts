import { type Change, isJob } from "../../model/change.js";
import type { PostId } from "../../model/post-id.js";
import type { Epoch, Inboxes } from "../../ports/inbox-cache.js";
import type { Commit, LogMark } from "../../ports/store.js";
import { AccountKeys } from "../caches/account-keys.js";
import { FollowerLists } from "../caches/follower-lists.js";
import { PostCache } from "../caches/post-cache.js";
import { SourceIndexes } from "../caches/source-indexes.js";
import type { Context } from "../context.js";
import { SourceMarks } from "./source-marks.js";
import { Tail } from "./tail.js";

const WARMED_POSTS = 1_000;

/** Inboxes that no other process sees need no agreement on an epoch: each view has its own. */
const PRIVATE_EPOCH: Epoch = { database: "", id: "", cacheIdentity: "" };

/**
 * All that this process holds in memory, true as of one place in the log. When the log cannot carry it forward,
 * the view is replaced as a whole; reads that hold the old one finish on it.
 */
export class View {
  readonly accountKeys: AccountKeys;
  readonly posts: PostCache;
  readonly indexes: SourceIndexes;
  readonly followers: FollowerLists;
  /** Each source's latest arrival. It knows only of those after `loadedAt`. */
  readonly arrivals = new SourceMarks();
  readonly loadedAt: number;
  /** Undefined while a shared cache has no epoch; reads then go to the store. */
  readonly inboxes: Inboxes | undefined;

  private constructor(
    { store, cache, settings, counters }: Context,
    public mark: LogMark,
    readonly tail: Tail,
    readonly epoch: Epoch | undefined,
    private readonly shared: boolean,
  ) {
    this.accountKeys = new AccountKeys(store.accounts);
    this.posts = new PostCache(store.posts, counters, settings.postCacheMemory);
    this.indexes = new SourceIndexes(store.posts, settings.inboxSize);
    this.followers = new FollowerLists(store.accounts, counters);
    this.loadedAt = mark.position;
    this.inboxes = epoch && cache.inboxes(epoch);
  }

  static async load(context: Context): Promise<View> {
    const { store, cache, tailLimits } = context;
    if (!cache.shared)
      return new View(context, await store.log.head(), new Tail(0, tailLimits), PRIVATE_EPOCH, false);
    // The inboxes are already warm, so what they lack has to be known before the first read.
    const { mark, epoch, unsettled } = await store.backlog.snapshot(tailLimits.jobs);
    const tail = new Tail(unsettled ? 0 : mark.position, tailLimits);
    tail.settle({ positions: [], pulled: unsettled?.pulled ?? [] });
    for (const job of unsettled?.jobs ?? []) tail.add(job);
    return new View(context, mark, tail, epoch, true);
  }

  get position(): number {
    return this.mark.position;
  }

  /** Returns false, and applies nothing, if these commits end the view's epoch. */
  advance(commits: readonly Commit[]): boolean {
    if (this.shared && commits.some(({ changes }) => changes[0]?.kind === "epoch")) return false;
    const written: PostId[] = [];
    for (const { position, stamp, changes } of commits) {
      for (const change of changes) this.apply(change, written);
      this.mark = { position, stamp };
    }
    if (written.length > 0) this.posts.warm(written.slice(-WARMED_POSTS));
    return true;
  }

  private apply(change: Change, written: PostId[]): void {
    if (this.inboxes && isJob(change)) this.tail.add(change);
    switch (change.kind) {
      case "post.created": {
        const id = BigInt(change.id);
        for (const { key } of change.sources) {
          this.indexes.add(key, id);
          this.arrivals.raise(key, change.position);
        }
        // Somebody may have guessed the id, and be loading its absence.
        this.posts.invalidate(id);
        written.push(id);
        break;
      }
      case "post.edited":
      case "post.deleted":
        this.posts.invalidate(BigInt(change.id));
        break;
      case "follow.created":
      case "follow.deleted":
        this.followers.change(change.source, change.reader, change.kind === "follow.created");
        break;
      case "imported":
        for (const [source] of change.pulled) this.indexes.invalidate(source);
        if (change.pulled.length > 0) this.posts.detachLoads();
        if (change.readers.length > 0) this.followers.clear();
        break;
      case "settled":
        if (this.shared) this.tail.settle(change);
        break;
    }
  }
}
