import type { Stats } from "../engine/counters.js";
import type { Engine } from "../engine/engine.js";
import type { EventHandler, Subscription } from "../engine/events/subscriptions.js";
import type { DeadLetterEntry } from "../engine/fanout/dead-letters.js";
import type { Readiness } from "../engine/readiness.js";
import type { Outcome } from "../engine/write/posts.js";
import type { FeedApi } from "../model/feed-api.js";
import type {
  AccountEdit,
  AccountId,
  DeadLetterOptions,
  NewPost,
  PageOptions,
  PostEdit,
  PostPageOptions,
  PostRef,
  SubscribeOptions,
  TokenRequest,
  Write,
} from "../model/inputs.js";
import type { Account, Page, Post, WriteResult } from "../model/types.js";
import { type Logger, SILENT } from "../ports/logger.js";
import type { SettingOptions, Settings } from "../settings/definitions.js";
import { resolveSettings } from "../settings/resolve.js";
import { openEngine } from "./open-engine.js";

export interface FanlineOptions extends SettingOptions {
  /** Told of outages and recoveries. A pino logger will do. */
  logger?: Logger;
}

function toResult({ changed, json }: Outcome): WriteResult {
  return json === undefined ? { changed } : { changed, post: JSON.parse(json) as Post };
}

/** Fanline inside your own process. What it returns is yours to change: nothing is shared with its caches. */
export class Fanline implements FeedApi {
  readonly #engine: Engine;
  readonly #settings: Settings;

  /** Use `openFanline`. */
  constructor(engine: Engine, settings: Settings) {
    this.#engine = engine;
    this.#settings = settings;
  }

  async post(post: NewPost): Promise<Post> {
    return toResult(await this.#engine.write({ ...post, op: "post" })).post as Post;
  }

  async getPost(post: PostRef): Promise<Post> {
    return JSON.parse(await this.#engine.post(post));
  }

  async editPost(post: PostRef, edit: PostEdit): Promise<Post> {
    return toResult(await this.#engine.write({ ...edit, op: "editPost", post })).post as Post;
  }

  async deletePost(post: PostRef): Promise<void> {
    await this.#engine.write({ op: "deletePost", post });
  }

  async follow(follower: AccountId, followee: AccountId): Promise<void> {
    await this.#engine.write({ op: "follow", follower, followee });
  }

  async unfollow(follower: AccountId, followee: AccountId): Promise<void> {
    await this.#engine.write({ op: "unfollow", follower, followee });
  }

  isFollowing(follower: AccountId, followee: AccountId): Promise<boolean> {
    return this.#engine.isFollowing(follower, followee);
  }

  async batch(writes: Write[]): Promise<WriteResult[]> {
    return (await this.#engine.batch(writes)).map(toResult);
  }

  async timeline(account: AccountId, options?: PostPageOptions): Promise<Page<Post>> {
    return JSON.parse(await this.#engine.timeline(account, options));
  }

  async posts(account: AccountId, options?: PostPageOptions): Promise<Page<Post>> {
    return JSON.parse(await this.#engine.posts(account, options));
  }

  async followers(account: AccountId, options?: PageOptions): Promise<Page<Account>> {
    return JSON.parse(await this.#engine.follows(account, "followers", options));
  }

  async following(account: AccountId, options?: PageOptions): Promise<Page<Account>> {
    return JSON.parse(await this.#engine.follows(account, "following", options));
  }

  async getAccount(account: AccountId): Promise<Account> {
    return JSON.parse(await this.#engine.account(account));
  }

  async updateAccount(account: AccountId, edit: AccountEdit): Promise<Account> {
    await this.#engine.write({ ...edit, op: "updateAccount", account });
    return this.getAccount(account);
  }

  async createToken(request: TokenRequest): Promise<string> {
    const { loadCredentials } = await import("../auth/credentials.js");
    return (await loadCredentials(this.#settings)).signToken(request);
  }

  /**
   * Calls the handler with every event, in order and at least once, and remembers its place under this name. If the
   * handler fails, the same events come again. Processes that use one name take turns.
   */
  subscribe(name: string, handler: EventHandler, options?: SubscribeOptions): Promise<Subscription> {
    return this.#engine.subscribe(name, handler, options);
  }

  /** The jobs that workers gave up on, oldest first. Feeds are exact without them. */
  deadLetters(options?: DeadLetterOptions): Promise<DeadLetterEntry[]> {
    return this.#engine.deadLetters(options);
  }

  /** Hands these dead letters, or all, back to the workers. Resolves to how many there were. */
  replayDeadLetters(ids?: number[]): Promise<number> {
    return this.#engine.replayDeadLetters(ids);
  }

  /** This process's counters. */
  stats(): Promise<Stats> {
    return this.#engine.stats();
  }

  /** Asks each dependency whether it is up. */
  readiness(): Promise<Readiness> {
    return this.#engine.readiness();
  }

  /** Finishes the writes in progress, then lets go of everything. */
  close(): Promise<void> {
    return this.#engine.close();
  }
}

/** Settings that are not given come from the `FANLINE_…` environment variables, and then from their defaults. */
export async function openFanline({ logger = SILENT, ...options }: FanlineOptions = {}): Promise<Fanline> {
  const settings = resolveSettings(options, process.env);
  return new Fanline(await openEngine(settings, logger), settings);
}
