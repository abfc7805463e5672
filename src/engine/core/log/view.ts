import { type AccountKey, type Change, isJob, readersOf } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { Epoch, Inboxes } from "../../../ports/inbox-cache.js";
import type { Commit, LogMark } from "../../../ports/store.js";
import { cacheBudgets } from "../../../settings/budgets.js";
import { FollowerLists } from "../../delivery/fanout/follower-lists.js";
import { ReadAhead } from "../../delivery/inboxes/read-ahead.js";
import { Tail } from "../../delivery/inboxes/tail.js";
import { createRowCaches, type RowCaches, reactionKey } from "../caches/account-caches.js";
import { AccountKeys } from "../caches/account-keys.js";
import { SourceHeads } from "../caches/source-heads.js";
import { SourceIndexes } from "../caches/source-indexes.js";
import type { Context } from "../parts.js";
import { SourceMarks } from "./source-marks.js";

const WARMED_POSTS = 1_000;
/** Past this many erasures the view is replaced, which forgets those that have been purged. */
const ERASURES_PER_VIEW = 100_000;

/** Inboxes that no other process sees need no agreement on an epoch: each view has its own. */
const PRIVATE_EPOCH: Epoch = { database: "", id: "", cacheIdentity: "" };

interface Start {
  mark: LogMark;
  tail: Tail;
  epoch: Epoch | undefined;
}

async function loadStart({ store, cache, tailLimits }: Context): Promise<Start> {
  if (!cache.shared)
    return { mark: await store.catchUp.log.head(), tail: new Tail(0, tailLimits), epoch: PRIVATE_EPOCH };
  // The inboxes are already warm, so what they lack has to be known before the first read.
  const { mark, epoch, unsettled } = await store.catchUp.backlog.snapshot(
    Math.max(tailLimits.jobs, tailLimits.pulledSources),
  );
  const tail = new Tail(unsettled ? 0 : mark.position, tailLimits);
  tail.settle({ positions: [], pulled: unsettled?.pulled ?? [] });
  for (const [job, timeMs] of unsettled?.jobs ?? []) tail.add(job, timeMs);
  return { mark, tail, epoch };
}

/**
 * All that this process holds in memory, true as of one place in the log. When the log cannot carry it forward,
 * the view is replaced as a whole; reads that hold the old one finish on it.
 */
export class View {
  mark: LogMark;
  readonly loadedAt: number;
  readonly tail: Tail;
  readonly epoch: Epoch | undefined;
  /** Undefined while a shared cache has no epoch; reads then go to the store. */
  readonly inboxes: Inboxes | undefined;
  readonly rows: RowCaches;
  readonly accountKeys: AccountKeys;
  readonly indexes: SourceIndexes;
  readonly heads: SourceHeads;
  readonly readAhead: ReadAhead;
  readonly followers: FollowerLists;
  /** Each source's latest arrival. It knows only of those after `loadedAt`. */
  readonly arrivals = new SourceMarks();
  private readonly relationChanges = new SourceMarks();
  private readonly privacyChanges = new SourceMarks();
  private erasuresSeen = 0;
  private readonly shared: boolean;

  private constructor(
    private readonly context: Context,
    { mark, tail, epoch }: Start,
    /** Accounts whose remains may still be in the store or in a cache. */
    readonly erased: Set<AccountKey>,
    /** An operator's, over this process's own setting. */
    public threshold: number | undefined,
    public defaultPrivate: boolean,
  ) {
    const { store, cache, settings, counters } = context;
    this.mark = mark;
    this.loadedAt = mark.position;
    this.tail = tail;
    this.epoch = epoch;
    this.shared = cache.shared;
    this.inboxes = epoch && cache.inboxes(epoch);
    const budgets = cacheBudgets(settings);
    this.rows = createRowCaches(context);
    this.accountKeys = new AccountKeys(store.accounts, erased, budgets.names);
    this.indexes = new SourceIndexes(store.posts, settings.inboxSize, budgets.sourceIndexes);
    this.heads = new SourceHeads(store.posts);
    this.readAhead = new ReadAhead(budgets.readAhead);
    this.followers = new FollowerLists(store.accounts, counters, budgets.followerLists);
  }

  static async load(context: Context): Promise<View> {
    // An erasure that is purged while the mark is being read is in the first list; one that begins then, in the second.
    const before = await context.store.catchUp.erasures.list({ purged: false });
    const start = await loadStart(context);
    const unpurged = before.concat(await context.store.catchUp.erasures.list({ purged: false }));
    const { threshold, defaultPrivate } = await context.store.catchUp.log.choices();
    const erased = new Set(unpurged.map(({ account }) => account));
    return new View(context, start, erased, threshold ?? undefined, defaultPrivate);
  }

  get position(): number {
    return this.mark.position;
  }

  /** Whether the reader's relations, or the privacy of any of these accounts, have perhaps changed since a position. */
  rulesChanged(reader: AccountKey, since: number, consulted: Iterable<AccountKey>): boolean {
    for (const account of consulted) if (this.privacyChanges.at(account) > since) return true;
    return this.relationChanges.at(reader) > since;
  }

  /** The reader's follows, mutes and blocks have not changed after this position, and it rises when they do. */
  relationsChangedAt(reader: AccountKey): number {
    return this.relationChanges.at(reader);
  }

  /** Returns false, and applies nothing, if the view has to be replaced instead. */
  advance(commits: readonly Commit[]): boolean {
    if (this.shared && commits.some(({ changes }) => changes[0]?.kind === "epoch")) return false;
    if (this.erasuresSeen > ERASURES_PER_VIEW) return false;
    const written: PostId[] = [];
    for (const { position, stamp, timeMs, changes } of commits) {
      for (const change of changes) this.apply(change, timeMs, written);
      this.mark = { position, stamp };
    }
    if (written.length > 0) this.rows.posts.warm(written.slice(-WARMED_POSTS));
    return true;
  }

  private apply(change: Change, timeMs: number, written: PostId[]): void {
    const { rows } = this;
    if (isJob(change)) {
      if (this.inboxes) this.tail.add(change, timeMs);
      for (const reader of readersOf(change)) {
        this.relationChanges.raise(reader, change.position);
        rows.relations.invalidate(reader);
      }
    }
    if ("parent" in change && change.parent) rows.tallies.invalidate(BigInt(change.parent.id));
    switch (change.kind) {
      case "post.created": {
        const id = BigInt(change.id);
        for (const source of change.sources) {
          this.indexes.add(source.key, id);
          this.heads.raise(source.key, id);
          this.arrivals.raise(source.key, change.position);
          this.context.router.sawPost(source, timeMs);
        }
        // Somebody may have guessed the id, and be loading its absence.
        this.forgetPost(id);
        written.push(id);
        break;
      }
      case "post.edited":
      case "post.deleted":
        this.forgetPost(BigInt(change.id));
        break;
      case "follow.created":
      case "follow.deleted":
        this.followers.change(change.source, change.reader, change.kind === "follow.created");
        break;
      case "block.created":
      case "block.deleted":
        rows.blocking.invalidate(change.reader);
        rows.blocking.invalidate(change.source);
        break;
      case "reaction.created":
      case "reaction.deleted":
        rows.tallies.invalidate(BigInt(change.id));
        rows.recentReactions.invalidate(change.account);
        rows.olderReactions.invalidate(reactionKey(change.account, change.id));
        break;
      case "account.updated":
        rows.profiles.invalidate(change.account);
        if (change.privacy) this.privacyChanges.raise(change.account, change.position);
        break;
      case "account.erased":
        this.erased.add(change.account);
        this.erasuresSeen++;
        rows.profiles.invalidate(change.account);
        rows.recentReactions.invalidate(change.account);
        this.indexes.invalidate(change.account);
        break;
      case "purged":
        for (const id of change.posts.map(BigInt)) {
          this.forgetPost(id);
          rows.tallies.invalidate(id);
        }
        for (const reader of change.readers) rows.blocking.invalidate(reader);
        break;
      case "imported":
        this.applyImport(change);
        break;
      case "threshold":
        this.threshold = change.value ?? undefined;
        break;
      case "defaultPrivate":
        this.defaultPrivate = change.value;
        break;
      case "settled":
        if (this.shared) this.tail.settle(change);
        break;
    }
  }

  private forgetPost(id: PostId): void {
    this.rows.posts.invalidate(id);
    this.rows.wholePosts.invalidate(id);
  }

  private applyImport({ pulled, readers, accounts, privacyOf = [], position }: Change<"imported">): void {
    const { posts, wholePosts: _, profiles, ...counts } = this.rows;
    for (const [source, head] of pulled) {
      this.indexes.invalidate(source);
      this.heads.raise(source, BigInt(head));
    }
    this.readAhead.sawImport(position);
    posts.detachLoads();
    for (const cache of Object.values(counts)) cache.clear();
    if (readers.length > 0) this.followers.clear();
    if (accounts) profiles.clear();
    for (const account of privacyOf) this.privacyChanges.raise(account, position);
  }
}
