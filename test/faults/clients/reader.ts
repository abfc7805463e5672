import { deepStrictEqual, ok } from "node:assert";
import {
  FanlineError,
  type FeedApi,
  type TimelineItem,
  type TimelineOptions,
} from "../../../src/client/index.js";
import { Audit, type Cursors, isRightPost, type Newer, type Older, type Query } from "../../support/audit.js";
import { NOW } from "../../support/oracle/state.js";
import { viewpointOf } from "../../support/oracle/types.js";
import type { AccountList, List } from "../../support/oracle.js";
import type { Community } from "./community.js";
import { checkNotifications } from "./notifications.js";

const MOST_PAGES = 1_000;
const ACCOUNT_LISTS: AccountList[] = ["followers", "following", "requests", "mutes", "blocks"];

/** For when the write that a read overlaps is in the oracle. */
export type Check = () => Cursors | undefined;

function unlessHidden(error: unknown): undefined {
  if (error instanceof FanlineError && error.code === "not_found") return undefined;
  throw error;
}

/** A community's reads, each checked against its oracle. */
export class Reader {
  private readonly cursors = new Map<string, Cursors>();

  constructor(private readonly community: Community) {}

  anyCursor(account: string): Older | Newer | undefined {
    const { older, newer } = this.cursors.get(account) ?? {};
    return this.community.script.pick([undefined, older, newer]);
  }

  forgetCursors(): void {
    this.cursors.clear();
  }

  async timeline(
    server: number,
    account: string,
    from?: Older | Newer,
    limit = this.anyLimit(),
  ): Promise<Check> {
    const check = await this.page(server, { kind: "timeline", account }, { limit }, from);
    return () => {
      const cursors = check() as Cursors;
      this.cursors.set(account, cursors);
      return cursors;
    };
  }

  /** One of the reads that may overlap a write. */
  async anything(server: number, viewer: string): Promise<Check> {
    const { script, gateway, oracle } = this.community;
    const query: Query = { limit: this.anyLimit(), include: script.chance(0.3) ? ["reactions"] : undefined };
    const [roll, post] = [script.below(10), script.recent()];
    const token = script.chance(0.5) ? await this.community.tokenOf(viewer) : undefined;
    if (token) gateway.count("request with a token", 0);
    if (roll < 2) {
      const since = oracle.state.instant;
      const page = await gateway.call(server, (client) => client.notifications(viewer, { limit: 5 }), token);
      if (page.unseen > 1) await gateway.call(server, (client) => client.markSeen(viewer, page.newer), token);
      gateway.count("page: notifications");
      return () => void checkNotifications(oracle, viewer, page.items, since);
    }
    if (roll < 4 && post)
      return this.page(server, { kind: "replies", post, viewer }, query, undefined, token);
    const list: List =
      roll < 7 ? { kind: "posts", account: script.anyone(), viewer } : { kind: "timeline", account: viewer };
    return this.page(server, list, query, undefined, token);
  }

  /** One of the reads that are checked only while the community writes nothing. */
  async anythingAtRest(server: number, account: string): Promise<void> {
    const { script } = this.community;
    const [roll, post] = [script.below(20), script.recent()];
    if (roll === 0) await this.view(server, account, { order: "ranked" });
    else if (roll === 1)
      await this.view(server, account, { group: "stories", order: script.pick(["time", "ranked"]) });
    else if (roll < 6) await this.relations(server, account, script.pick(ACCOUNT_LISTS));
    else if (post) await this.post(server, post, account);
  }

  async everythingOf(server: number, account: string): Promise<void> {
    const walk = async (list: List, query: Query) => {
      let from: Older | undefined;
      do from = (await this.page(server++, list, { ...query, limit: 100 }, from))()?.older;
      while (from);
    };
    await Promise.all([
      walk({ kind: "timeline", account }, {}),
      walk({ kind: "posts", account }, { include: ["reactions"] }),
      // A follow is in the other account's `following`.
      ...ACCOUNT_LISTS.slice(1).map((list) => this.relations(server, account, list)),
    ]);
  }

  private async page(
    server: number,
    list: List,
    query: Query,
    from?: Older | Newer,
    token?: string,
  ): Promise<Check> {
    const { gateway, oracle } = this.community;
    const audit = new Audit(oracle, list, query, from);
    const subject = list.kind === "replies" ? list.post : list.account;
    const read = (client: FeedApi) => client[list.kind](subject, audit.options);
    const page = await gateway.call(server, read, token).catch(unlessHidden);
    gateway.count(`page: ${from && "covered" in from ? "newer" : list.kind}`);
    return () =>
      page ? audit.check(page) : void ok(audit.parentWas(false), `Not found: ${JSON.stringify(list)}`);
  }

  /** Paged to its end, from server to server, a ranked or folded timeline holds each of its posts once. */
  private async view(server: number, account: string, options: TimelineOptions): Promise<void> {
    const { gateway, oracle } = this.community;
    const audit = new Audit(oracle, { kind: "timeline", account }, { limit: Number.MAX_SAFE_INTEGER });
    const items: TimelineItem[] = [];
    for (let pages = 0, cursor: string | null | undefined; cursor !== null; pages++) {
      ok(pages < MOST_PAGES, "The timeline does not end");
      const page = await gateway.call(server + pages, (client) =>
        client.timeline(account, { ...options, cursor }),
      );
      gateway.count(`page: ${options.group ?? options.order}`);
      items.push(...page.items.flatMap(({ story, ...post }) => [post, ...(story?.posts ?? [])]));
      cursor = page.next;
    }
    items.sort((one, another) => Number(BigInt(another.id) - BigInt(one.id)));
    audit.check({ items, next: null, newer: "" });
  }

  private async relations(server: number, account: string, list: AccountList): Promise<void> {
    const { gateway, oracle } = this.community;
    const { items } = await gateway.call(server, (client) => client[list](account, { unrestricted: true }));
    gateway.count("page: accounts");
    deepStrictEqual([account, list, items.map(({ id }) => id)], [account, list, oracle.list(account, list)]);
  }

  private async post(server: number, id: string, viewer: string): Promise<void> {
    const { gateway, oracle } = this.community;
    const read = (client: FeedApi) => client.getPost(id, { ...viewpointOf(viewer), include: ["reactions"] });
    const [post, entry] = [await gateway.call(server, read).catch(unlessHidden), oracle.visible(id, viewer)];
    gateway.count("single post");
    const sight = { viewer, shownAt: [NOW], talliedAt: [NOW] };
    ok(
      post && entry ? isRightPost(oracle, post, entry, sight) : post === entry,
      `${viewer} got ${JSON.stringify(post)} for ${id}`,
    );
  }

  private anyLimit(): number {
    return 1 + this.community.script.below(20);
  }
}
