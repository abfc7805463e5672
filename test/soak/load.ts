import { createClient, FanlineError, type FeedApi, type NewPost } from "../../src/client/index.js";
import { pick, powerLaw, seeded } from "../../src/workload/random.js";

const ALL = { unrestricted: true };

const ACCOUNTS = 400;
const FOLLOWS_EACH = 20;
const RECENT_POSTS = 500;
const STREAM_MS = 5_000;
/** What a fair request can meet among blocks, deletions and erasures. */
const EXPECTED = ["not_found", "forbidden", "gone", "conflict"];

type Action = [weight: number, name: string, act: () => Promise<unknown>];

/** A community of constant size, in which people come and go, and use every feature. */
export class Load {
  readonly counts = new Map<string, number>();
  private readonly random = seeded(1);
  private readonly accounts = Array.from({ length: ACCOUNTS }, (_, at) => `user-${at}`);
  private readonly recent: string[] = [];
  private readonly deck: Action[];
  private readonly api: ReturnType<typeof createClient>;
  private serial = ACCOUNTS;

  constructor(
    private readonly url: string,
    adminKey: string,
  ) {
    this.api = createClient({ url, token: adminKey });
    this.deck = this.actions(this.api).flatMap((action) => Array(action[0]).fill(action));
  }

  async prepare(posts: number): Promise<void> {
    for (const account of this.accounts) await this.join(account);
    for (let made = 0; made < posts; made += 1_000) await this.batch(1_000);
    await this.post();
  }

  /** Rejects on any answer that a healthy server would not give. */
  async step(): Promise<void> {
    const [, name, act] = pick(this.random, this.deck);
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    await act().catch((error) => {
      if (!(error instanceof FanlineError && EXPECTED.includes(error.code))) throw error;
    });
  }

  private actions(api: typeof this.api): Action[] {
    const anyone = () => pick(this.random, this.accounts);
    const post = () => pick(this.random, this.recent);
    const few = () => pick(this.random, this.accounts.slice(-20));
    const toss = () => this.random() < 0.5;
    return [
      [50, "timeline", () => this.browse(api, anyone())],
      [8, "ranked", () => api.timeline(anyone(), { order: "ranked", include: ["reactions", "authors"] })],
      [6, "stories", () => api.timeline(anyone(), { group: "stories" })],
      [4, "posts", () => api.posts(this.popular(), { viewer: anyone() })],
      [
        4,
        "thread",
        () => Promise.all([api.getPost(post(), ALL), api.replies(post(), ALL), api.reactions(post(), ALL)]),
      ],
      [2, "followers", () => api.followers(this.popular(), ALL)],
      [2, "explain", () => api.explain(anyone(), post())],
      [8, "notifications", () => this.catchUp(this.popular())],
      [4, "live", async () => void this.watch(anyone())],
      [4, "token", () => this.withToken(anyone())],
      [1, "status", () => api.status()],
      [20, "post", () => this.post()],
      [12, "batch", () => this.batch(25)],
      [4, "mention", () => this.post({ notify: [anyone()], feeds: [few()] })],
      [2, "followers only", () => this.post({ visibility: "followers" })],
      [6, "reply", () => this.post({ replyTo: post() })],
      [4, "repost", () => this.post({ repostOf: post(), text: toss() ? "Look" : null })],
      [3, "edit", () => api.editPost(post(), { text: "Edited" })],
      [3, "delete", () => api.deletePost(post())],
      [16, "react", () => api.react(post(), "like", anyone())],
      [2, "unreact", () => api.unreact(post(), "like", anyone())],
      [4, "follow", () => this.pair(anyone(), this.popular(), toss() ? api.follow : api.unfollow)],
      [2, "mute", () => this.pair(few(), few(), toss() ? api.mute : api.unmute)],
      [2, "block", () => this.pair(few(), few(), toss() ? api.block : api.unblock)],
      [1, "profile", () => api.updateAccount(few(), { private: toss(), data: { serial: this.serial } })],
      [1, "erase", async () => this.random() < 0.2 && this.replace()],
    ];
  }

  private popular(): string {
    return this.accounts[powerLaw(this.random, ACCOUNTS, 1)] as string;
  }

  private async pair(one: string, other: string, relate: (a: string, b: string) => unknown): Promise<void> {
    if (one !== other) await relate(one, other);
  }

  private draft(): NewPost {
    const author = pick(this.random, this.accounts);
    return { author, externalId: `p${this.serial++}`, text: "word ".repeat(1 + this.random() * 30) };
  }

  private async post(fields: Partial<NewPost> = {}): Promise<void> {
    const { id } = await this.api.post({ ...this.draft(), ...fields });
    if (this.recent.push(id) > RECENT_POSTS) this.recent.shift();
  }

  private batch(length: number): Promise<unknown> {
    return this.api.batch(Array.from({ length }, () => ({ op: "post", ...this.draft() })));
  }

  private async join(follower: string): Promise<void> {
    const followees = Array.from({ length: FOLLOWS_EACH }, () => this.popular());
    const others = followees.filter((followee) => followee !== follower);
    await this.api.batch(others.map((followee) => ({ op: "follow", follower, followee })));
  }

  private async replace(): Promise<void> {
    const name = `user-${this.serial++}`;
    const [leaver] = this.accounts.splice(Math.floor(this.random() * ACCOUNTS), 1, name);
    await this.api.erase(leaver as string);
    await this.join(name);
  }

  private async browse(api: FeedApi, account: string): Promise<void> {
    const { next, newer } = await api.timeline(account);
    if (this.random() < 0.3) await api.timeline(account, { cursor: this.random() < 0.5 ? next : newer });
  }

  private async catchUp(account: string): Promise<void> {
    const { items, newer } = await this.api.notifications(account);
    await this.api.markSeen(account, newer);
    await this.api.markRead(
      account,
      items.slice(0, 3).map(({ id }) => id),
    );
  }

  private async withToken(account: string): Promise<void> {
    const token = await this.api.createToken({ account });
    await this.browse(createClient({ url: this.url, token }), account);
  }

  private async watch(account: string): Promise<void> {
    try {
      for await (const _ of this.api.live(account, { signal: AbortSignal.timeout(STREAM_MS) }));
    } catch (error) {
      // Unhandled, which ends the run.
      if (!(error instanceof FanlineError && EXPECTED.includes(error.code))) throw error;
    }
  }
}
