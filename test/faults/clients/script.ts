import { pick, type Random, seeded } from "../../../src/workload/random.js";
import type { Oracle, Row, Write } from "../../support/oracle.js";

const ACCOUNTS = 12;
const DAY_MS = 86_400_000;
const RECENT_POSTS = 12;

/** Begins all text, so that a log which quotes a post can be told. */
export const TEXT_MARK = "confided";

type NewPost = Extract<Write, { op: "post" }>;

/**
 * What a community does next. Making any of these requests twice in a row is the same as making it once, which is
 * how one that failed, and may yet have happened, is resolved. Some are meant to be refused.
 */
export class Script {
  readonly accounts: string[];
  /** Those of the posts written so far, live or not. */
  readonly ids: string[] = [];
  private readonly random: Random;
  private serial = 0;

  constructor(seed: string) {
    this.random = seeded(...Buffer.from(seed));
    this.accounts = Array.from({ length: ACCOUNTS }, (_, at) => `${seed}/${at}`);
  }

  /** All follow the first account, and each a few others. */
  founding(): Write[] {
    return this.accounts.flatMap((follower) =>
      [this.accounts[0] as string, this.anyone(), this.anyone(), this.anyone()]
        .filter((followee) => followee !== follower)
        .map((followee): Write => ({ op: "follow", follower, followee })),
    );
  }

  /** What an account does, in one request. */
  action(oracle: Oracle, account: string): Write[] {
    const target = this.pick(this.accounts.filter((other) => other !== account));
    const oneOf = (list: Parameters<Oracle["list"]>[1]) => this.pick(oracle.list(account, list)) ?? target;
    const post = this.recent();
    const own = oracle.state.peek(account).carried.findLast(({ imported }) => !imported)?.id;
    const toggle = (list: "mutes" | "blocks", on: "mute" | "block"): Write[] => {
      const [ended] = oracle.list(account, list);
      return [{ op: ended ? `un${on}` : on, account, target: ended ?? target }];
    };
    const choices: [weight: number, make: () => Write[]][] = [
      [10, () => [this.post(account)]],
      [4, () => Array.from({ length: 2 + this.below(12) }, () => this.post(account))],
      [35, () => this.crowd(oracle, account)],
      [3, () => [{ ...this.post(account), createdAt: this.longAgo() }]],
      [6, () => [{ ...this.post(account), feeds: [target], visibility: this.pick([undefined, "feeds"]) }]],
      [3, () => [{ ...this.post(account), visibility: "followers", notify: [target] }]],
      [8, () => [{ ...this.post(account), replyTo: post }]],
      [4, () => [{ ...this.post(account), repostOf: post }]],
      [4, () => [{ ...this.post(account), repostOf: post, text: undefined }]],
      [own ? 6 : 0, () => [{ op: "editPost", post: own as string, text: this.text() }]],
      [own ? 5 : 0, () => [{ op: "deletePost", post: own as string }]],
      [post ? 8 : 0, () => [this.reaction(account, post as string)]],
      [7, () => [{ op: "follow", follower: account, followee: target, ask: this.chance(0.7) }]],
      [3, () => [{ op: "unfollow", follower: account, followee: oneOf("following") }]],
      [
        oracle.account(account)?.private ? 20 : 0,
        () => [{ op: "approve", account, follower: oneOf("requests") }],
      ],
      [1, () => [{ op: "removeFollower", account, follower: oneOf("followers") }]],
      [4, () => toggle("mutes", "mute")],
      [3, () => toggle("blocks", "block")],
      [5, () => [{ op: "updateAccount", account, private: this.chance(0.6) }]],
      // The first two accounts last: one is the celebrity, and the other may have a stream open.
      [this.accounts.indexOf(account) > 1 ? 1 : 0, () => [{ op: "erase", account }]],
    ];
    let roll = this.random() * choices.reduce((sum, [weight]) => sum + weight, 0);
    for (const [weight, make] of choices) {
      roll -= weight;
      if (roll < 0) return make();
    }
    return [this.post(account)];
  }

  rows(author: string): Row[] {
    const posts = Array.from({ length: 3 }, (): Row => {
      const { externalId, text } = this.post(author);
      return { kind: "post", author, externalId, text, createdAt: this.longAgo() };
    });
    const follower = this.pick(this.accounts.filter((other) => other !== author));
    return [...posts, { kind: "follow", follower, followee: author }];
  }

  post(author: string): NewPost {
    return { op: "post", author, externalId: `p${++this.serial}`, text: this.text() };
  }

  recent(): string | undefined {
    return this.ids.at(-1 - this.below(Math.min(this.ids.length, RECENT_POSTS)));
  }

  anyone(): string {
    return this.pick(this.accounts);
  }

  pick<Item>(items: readonly Item[]): Item {
    return pick(this.random, items);
  }

  below(bound: number): number {
    return Math.floor(this.random() * bound);
  }

  chance(share: number): boolean {
    return this.random() < share;
  }

  /** A large batch, in which everybody does a few things. None of them depends on another. */
  private crowd(oracle: Oracle, author: string): Write[] {
    const { state } = oracle;
    const live = this.ids.slice(-RECENT_POSTS).filter((id) => oracle.visible(id));
    const deeds = this.accounts.flatMap((account): Write[] => {
      const [roll, followee] = [this.below(10), this.anyone()];
      const reactions = live.length > 0 ? [0, 1].map(() => this.reaction(account, this.pick(live))) : [];
      if (roll < 3) return [this.post(account), ...reactions];
      const post = live.find((id) => state.find(id)?.author.name === account && state.find(id)?.first.text);
      if (roll < 6 && post) return [{ op: "editPost", post, text: this.text() }, ...reactions];
      if (roll < 8 || followee === account || state.peek(account).blocks(state.peek(followee)))
        return reactions;
      return [{ op: roll === 8 ? "follow" : "unfollow", follower: account, followee }, ...reactions];
    });
    // A stream heeds a follow from the very next post, even within a batch, while the oracle knows only whole batches.
    return deeds
      .sort((one, another) => Number("followee" in another) - Number("followee" in one))
      .concat(this.post(author));
  }

  private reaction(account: string, post: string): Write {
    const op = this.chance(0.8) ? "react" : "unreact";
    return { op, post, kind: this.chance(0.7) ? "like" : "wow", account };
  }

  private longAgo(): string {
    return new Date(Date.UTC(2020, 0) + this.below(100) * DAY_MS).toISOString();
  }

  private text(): string {
    return `${TEXT_MARK} ${++this.serial}`;
  }
}
