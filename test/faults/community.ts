import type { FeedApi, Write as Request } from "../../src/client/index.js";
import { pick, type Random, seeded } from "../../src/workload/random.js";
import { Audit, type Cursors, type Newer, type Older } from "../support/audit.js";
import { Oracle, type Post, type Write } from "../support/oracle.js";

const ACCOUNTS = 12;
const DAY_MS = 86_400_000;

/** Makes a call on the server of this number, and repeats it until it is answered. */
export type Call = <Result>(server: number, call: (client: FeedApi) => Promise<Result>) => Promise<Result>;

/**
 * A dozen accounts that follow only each other, with an oracle of their own. A community makes one write at a time,
 * so the order of its writes is known without asking Fanline; many communities together make concurrent writers.
 * Every write can be repeated, which is how one that failed, and may yet have happened, is resolved.
 */
export class Community {
  readonly accounts: string[];
  private oracle = new Oracle();
  private readonly history: Parameters<Oracle["batch"]>[] = [];
  private readonly cursors = new Map<string, Cursors>();
  private readonly random: Random;

  constructor(
    seed: string,
    private readonly call: Call,
  ) {
    this.random = seeded(...Buffer.from(seed));
    this.accounts = Array.from({ length: ACCOUNTS }, (_, at) => `${seed}/${at}`);
  }

  /** All follow the first account, and each a few others. */
  async found(): Promise<void> {
    const follows = this.accounts.flatMap((follower) =>
      [this.accounts[0] as string, this.anyone(), this.anyone(), this.anyone()]
        .filter((followee) => followee !== follower)
        .map((followee): Write => ({ op: "follow", follower, followee })),
    );
    await this.write(0, follows);
  }

  /** A write through one server while both are read, then at once a read through the other that it must show in. */
  async round(): Promise<void> {
    const [server, actor] = [this.below(2), this.anyone()];
    const witness = pick(this.random, [actor, ...this.oracle.list(actor, "followers")]);
    const writes = this.action(actor);
    const [, ...checks] = await Promise.all([
      this.write(server, writes),
      this.read(1 - server, witness, this.anyCursor(witness)),
      this.read(server, this.anyone()),
    ]);
    for (const check of checks) check();
    (await this.read(1 - server, "follower" in (writes[0] as Write) ? actor : witness))();
  }

  async everyonePosts(count: number): Promise<void> {
    const authors = this.accounts.flatMap((author) => Array<string>(count).fill(author));
    await this.write(
      0,
      authors.map((author) => this.newPost(author)),
    );
  }

  async auditFirstPages(server: number, limit: number): Promise<void> {
    await Promise.all(
      this.accounts.map(async (reader) => (await this.read(server, reader, undefined, limit))()),
    );
  }

  /** Every timeline to its end, so any acknowledged write that was lost would show. */
  async auditEverything(): Promise<void> {
    const audit = async (reader: string, server: number) => {
      let from: Older | undefined;
      do from = (await this.read(server++ % 2, reader, from, 100))().older;
      while (from);
    };
    await Promise.all(this.accounts.map(audit));
  }

  /** Gives a function that forgets all later writes, as the restore of a backup taken now does. */
  checkpoint(): () => void {
    const { length } = this.history;
    return () => {
      this.history.length = length;
      this.cursors.clear();
      this.oracle = new Oracle();
      for (const batch of this.history) this.oracle.batch(...batch);
    };
  }

  private action(actor: string): Write[] {
    const roll = this.below(100);
    if (roll < 20) {
      const [other, following] = [this.anyone(), this.oracle.list(actor, "following")];
      if (roll < 10 && following.length > 0)
        return [{ op: "unfollow", follower: actor, followee: pick(this.random, following) }];
      if (other !== actor) return [{ op: "follow", follower: actor, followee: other }];
    } else if (roll < 40) {
      const post = this.oracle.shown({ kind: "posts", account: actor })[this.below(3)]?.id;
      if (post) return [roll < 30 ? { op: "deletePost", post } : { op: "editPost", post, text: this.word() }];
    } else if (roll < 45) return Array.from({ length: 20 }, () => this.newPost(actor));
    else if (roll < 50) {
      const createdAt = new Date(Date.UTC(2020, 0) + this.below(100) * DAY_MS).toISOString();
      return [{ ...this.newPost(actor), createdAt }];
    } else if (roll < 60) return [{ ...this.newPost(actor), feeds: [this.anyone()] }];
    return [this.newPost(actor)];
  }

  private newPost(author: string): Extract<Write, { op: "post" }> {
    return { op: "post", author, externalId: this.word(), text: this.word() };
  }

  private async write(server: number, writes: Write[]): Promise<void> {
    const results = await this.call(server, (client) => client.batch(writes as Request[]));
    const answers = results.map(({ post }) => post as Post | undefined);
    const chosen = answers[0]?.editedAt ?? answers[0]?.createdAt;
    const batch: Parameters<Oracle["batch"]> = [writes, chosen ? Date.parse(chosen) : Date.now(), answers];
    this.history.push(batch);
    this.oracle.batch(...batch);
  }

  /** Gives the check, which is for when the write that the read overlaps is in the oracle. */
  private async read(server: number, account: string, from?: Older | Newer, limit = 1 + this.below(25)) {
    const audit = new Audit(this.oracle, { kind: "timeline", account }, { limit }, from);
    const page = await this.call(server, (client) => client.timeline(account, audit.options));
    return (): Cursors => {
      const cursors = audit.check(page);
      this.cursors.set(account, cursors);
      return cursors;
    };
  }

  private anyCursor(reader: string): Older | Newer | undefined {
    const { older, newer } = this.cursors.get(reader) ?? {};
    return pick(this.random, [undefined, older, newer]);
  }

  private anyone(): string {
    return pick(this.random, this.accounts);
  }

  private below(bound: number): number {
    return Math.floor(this.random() * bound);
  }

  private word(): string {
    return `${this.below(2 ** 32)}-${this.below(2 ** 32)}`;
  }
}
