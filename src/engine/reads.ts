import {
  pageOptionsSchema,
  postOptionsSchema,
  postRefSchema,
  reactionPageOptionsSchema,
  viewerOptionsSchema,
} from "../model/inputs.js";
import { parse, parseAccount } from "../model/parse.js";
import type { Explanation, FollowState } from "../model/types.js";
import type { EncodedJson } from "../model/utf8.js";
import { entryPage } from "./core/lists/entry-page.js";
import { CarriedPosts, type PostList, repliesTo, Timeline } from "./core/lists/post-list.js";
import { type PostQuery, parsePostQuery, parseTimelineQuery, wantOf } from "./core/lists/post-query.js";
import type { Context } from "./core/parts.js";
import { followState, readAccount, type ShunList, shuns } from "./core/reads/accounts.js";
import { visiblePost } from "./core/reads/posts.js";
import { extrasOf, presentPost, presentPosts } from "./core/reads/present.js";
import type { Reading } from "./core/reads/reading.js";
import type { Readers } from "./core/reads/readings.js";
import { arrangedPage } from "./features/ranking/arranged-page.js";
import { Ranker } from "./features/ranking/ranker.js";
import { reactionEntries } from "./features/reactions/reaction-list.js";
import { type AccountList, accountEntries, openAccount } from "./features/relations/account-lists.js";
import { explain } from "./features/timelines/explain.js";
import { shorterLimit } from "./page-json.js";
import { askerOf, requireOwner, rulesOf } from "./rules/viewpoint.js";
import { postPage } from "./timeline/post-page.js";

/**
 * Every read of feeds. Each validates its own input, and answers in serialized JSON, which the HTTP server sends as
 * it is and the library parses. Whoever serves a token must put its account in the options, as `viewer`.
 */
export class Reads {
  private readonly ranker: Ranker;

  constructor(
    private readonly context: Context,
    private readonly readers: Readers,
  ) {
    this.ranker = new Ranker(context);
  }

  async timeline(account: unknown, options?: unknown): Promise<EncodedJson> {
    const { context, ranker } = this;
    const [name, query] = [parseAccount(account), parseTimelineQuery(options)];
    requireOwner(name, query, "timeline");
    return this.readers.readTimeline(name, wantOf(query, context.settings.rankWindow), (reading) => {
      const list = reading.state && new Timeline(context, reading);
      return list && (query.rank || query.stories || query.bookmark)
        ? arrangedPage({ context, reading, list, query }, ranker, name)
        : this.page(reading, list, query);
    });
  }

  async posts(account: unknown, options?: unknown): Promise<EncodedJson> {
    const [name, query] = [parseAccount(account), parsePostQuery(options)];
    return this.readers.read(rulesOf(query), async (reading) => {
      const source = await openAccount(reading, name, query);
      const list = source === undefined ? undefined : new CarriedPosts(this.context, reading, source);
      return this.page(reading, list, query);
    });
  }

  async replies(post: unknown, options?: unknown): Promise<EncodedJson> {
    const [ref, query] = [parse(postRefSchema, post, "post"), parsePostQuery(options)];
    return this.readers.read(rulesOf(query), async (reading) => {
      const { id } = await visiblePost(this.context, reading, ref, query);
      return this.page(reading, repliesTo(this.context, reading, id), query);
    });
  }

  async post(post: unknown, options: unknown = {}): Promise<EncodedJson> {
    const [ref, query] = [parse(postRefSchema, post, "post"), parse(postOptionsSchema, options, "options")];
    return this.readers.read(rulesOf(query), async (reading) =>
      presentPost(reading, await visiblePost(this.context, reading, ref, query), extrasOf(query.include)),
    );
  }

  async reactions(post: unknown, options: unknown = {}): Promise<string> {
    const ref = parse(postRefSchema, post, "post");
    const query = parse(reactionPageOptionsSchema, options, "options");
    return this.readers.read(rulesOf(query), async (reading) => {
      const shown = await visiblePost(this.context, reading, ref, query);
      return entryPage(reading, query, (range) =>
        reactionEntries(this.context, reading, shown, query.kind, range),
      );
    });
  }

  async accounts(account: unknown, list: AccountList, options: unknown = {}): Promise<string> {
    const [name, query] = [parseAccount(account), parse(pageOptionsSchema, options, "options")];
    const own = list !== "followers" && list !== "following";
    if (own) requireOwner(name, query, list);
    return this.readers.read(own ? askerOf(query) : rulesOf(query), async (reading) => {
      const key = await openAccount(reading, name, query);
      return entryPage(reading, query, async (range) =>
        key === undefined ? [] : accountEntries(this.context, reading, key, list, range),
      );
    });
  }

  async account(account: unknown, options: unknown = {}): Promise<string> {
    const [name, query] = [parseAccount(account), parse(viewerOptionsSchema, options, "options")];
    const viewer = rulesOf(query);
    // An account sees all of itself, even before its first use.
    return this.readers.read(viewer === name ? undefined : viewer, (reading) =>
      readAccount(this.context, reading, name, query),
    );
  }

  async followState(follower: unknown, followee: unknown, options: unknown = {}): Promise<FollowState> {
    const names: [string, string] = [parseAccount(follower, "follower"), parseAccount(followee, "followee")];
    const asker = askerOf(parse(viewerOptionsSchema, options, "options"));
    const party = asker === undefined || names.some((name) => name === asker);
    return this.readers.read(party ? undefined : asker, (reading) =>
      followState(this.context, reading, names, party),
    );
  }

  async shuns(list: ShunList, account: unknown, target: unknown, options: unknown = {}): Promise<boolean> {
    const names: [string, string] = [parseAccount(account), parseAccount(target, "target")];
    requireOwner(names[0], parse(viewerOptionsSchema, options, "options"), list);
    return this.readers.read(undefined, (reading) => shuns(this.context, reading, list, names));
  }

  /** For the application alone: it tells of posts that the account may not see. */
  async explain(account: unknown, post: unknown): Promise<Explanation> {
    const [name, ref] = [parseAccount(account), parse(postRefSchema, post, "post")];
    const wholeInbox = { depth: Infinity, pageItems: 1 };
    return this.readers.readTimeline(name, wholeInbox, (reading) =>
      explain(this.context, reading, ref, this.ranker, name),
    );
  }

  private async page(reading: Reading, list: PostList | undefined, query: PostQuery): Promise<EncodedJson> {
    const page = await postPage(this.context, reading, list, query);
    const presenting = presentPosts(reading, page, query.extras);
    const answer = presenting instanceof Promise ? await presenting : presenting;
    const limit = shorterLimit(page, answer);
    return limit ? this.page(reading, list, { ...query, limit }) : answer;
  }
}
