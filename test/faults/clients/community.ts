import { deepStrictEqual, ok } from "node:assert";
import { FanlineError, type FeedApi, type Write as Request } from "../../../src/client/index.js";
import { type Actor, Oracle, type Post, Refusal, type Row, type Write } from "../../support/oracle.js";
import type { Gateway } from "./gateway.js";
import { type Check, Reader } from "./reader.js";
import { Script } from "./script.js";

export type Importer = (rows: Row[]) => Promise<unknown>;

/** A token's post can have no `externalId`, so one that is in doubt is looked for, by its text, before it is repeated. */
async function findPost(client: FeedApi, { author, text }: Write & { op: "post" }) {
  // Any write waits for the one in doubt to commit or fail.
  await client.unmute(author, "nobody");
  return (await client.posts(author, { limit: 1, unrestricted: true })).items.find(
    (post) => post.text === text,
  );
}

/**
 * A dozen accounts that deal only with each other, with an oracle of their own. A community makes one write at a time,
 * so the order of its writes is known without asking Fanline; many communities together make concurrent writers.
 */
export class Community {
  readonly script: Script;
  readonly reader: Reader;
  oracle = new Oracle();
  private readonly history: ((oracle: Oracle) => unknown)[] = [];
  private readonly tokens = new Map<string, string>();

  constructor(
    seed: string,
    readonly gateway: Gateway,
    private readonly importer?: Importer,
  ) {
    this.script = new Script(seed);
    this.reader = new Reader(this);
  }

  get accounts(): string[] {
    return this.script.accounts;
  }

  found(): Promise<void> {
    return this.write(0, this.script.founding());
  }

  /** A write through one server while both are read, then at once a read through the other that it must show in. */
  async round(): Promise<void> {
    const { script, reader, oracle } = this;
    const [server, actor] = [script.below(2), script.anyone()];
    const witness = script.pick([actor, ...oracle.list(actor, "followers")]);
    const [, ...checks] = await Promise.all([
      this.act(server, actor),
      reader.timeline(1 - server, witness, reader.anyCursor(witness)),
      this.readUnlessErased(server, script.anyone()),
    ]);
    if (oracle.state.isErased(actor)) this.tokens.delete(actor);
    for (const check of checks as Check[]) check();
    const [check] = await Promise.all([
      reader.timeline(1 - server, script.pick([actor, witness])),
      reader.anythingAtRest(server, witness),
    ]);
    check();
  }

  everyonePosts(count: number): Promise<void> {
    const authors = this.accounts.flatMap((author) => Array<string>(count).fill(author));
    return this.write(
      0,
      authors.map((author) => this.script.post(author)),
    );
  }

  async auditFirstPages(server: number, limit: number): Promise<void> {
    const audit = async (account: string) =>
      (await this.reader.timeline(server, account, undefined, limit))();
    await Promise.all(this.accounts.map(audit));
  }

  /** Every account's timeline, posts and relations to their ends, so any acknowledged write that was lost would show. */
  async auditEverything(): Promise<void> {
    await Promise.all(this.accounts.map((account, server) => this.reader.everythingOf(server, account)));
  }

  /** Gives a function that forgets all later writes, as the restore of a backup taken now does. */
  checkpoint(): () => void {
    const [writes, posts] = [this.history.length, this.script.ids.length];
    return () => {
      this.history.length = writes;
      this.script.ids.length = posts;
      this.reader.forgetCursors();
      this.oracle = new Oracle();
      for (const step of this.history) step(this.oracle);
    };
  }

  async tokenOf(account: string): Promise<string> {
    const request = { account, scope: "write", expiresIn: "1h" } as const;
    const token =
      this.tokens.get(account) ?? (await this.gateway.call(0, (client) => client.createToken(request)));
    this.tokens.set(account, token);
    return token;
  }

  /** Sends a batch, and checks that it is taken or refused as the oracle would. */
  async write(server: number, writes: Write[], actor?: Actor): Promise<void> {
    const { gateway } = this;
    const [first] = writes as [Write];
    const send = async (client: FeedApi, inDoubt: boolean): Promise<{ post?: Post }[]> => {
      const sought = inDoubt && first.op === "post" && !first.externalId;
      const post = sought && (await gateway.call(server, (admin) => findPost(admin, first)));
      return post ? [{ post }] : client.batch(writes as Request[]);
    };
    const results = await gateway
      .call(server, send, actor && (await this.tokenOf(actor.account)))
      .catch((error) =>
        error instanceof FanlineError && error.status < 500 ? error : Promise.reject(error),
      );
    const refused = results instanceof FanlineError;
    const answers = refused ? [] : results.map(({ post }) => post);
    const dated = answers.find((post) => post);
    const chosen = dated?.editedAt ?? dated?.createdAt;
    const nowMs = chosen ? Date.parse(chosen) : Date.now();
    let expected = "taken";
    try {
      this.record((oracle) => oracle.batch(writes, nowMs, answers, actor));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      expected = error.code;
    }
    deepStrictEqual(
      { writes, actor, outcome: refused ? results.code : "taken" },
      { writes, actor, outcome: expected },
    );
    for (const [at, write] of writes.entries()) {
      gateway.count(refused ? "write: rightly refused" : `write: ${write.op}`);
      if (!refused && write.op === "post") this.script.ids.push(answers[at]?.id as string);
    }
    if (actor) gateway.count("request with a token", 0);
  }

  /** A token is refused from the moment of its account's erasure, which this read may overlap. */
  private readUnlessErased(server: number, viewer: string): Promise<Check> {
    return this.reader.anything(server, viewer).catch((error) => {
      if (error.code !== "unauthorized") throw error;
      return () => void ok(this.oracle.state.isErased(viewer), `The token of ${viewer} was refused`);
    });
  }

  private async act(server: number, account: string): Promise<void> {
    const { script, importer, gateway } = this;
    if (importer && script.chance(0.02)) {
      const rows = script.rows(account);
      await gateway.persist(() => importer(rows));
      this.record((oracle) => oracle.import(rows));
      for (const _ of rows) gateway.count("write: imported row");
      return;
    }
    const writes = script.action(this.oracle, account);
    const [write] = writes as [Write];
    const plain = write.op !== "post" || (write.text && !write.createdAt && !write.feeds);
    if (writes.length > 1 || !plain || script.chance(0.7)) return this.write(server, writes);
    const own = write.op === "post" ? { ...write, externalId: undefined } : write;
    return this.write(server, [own], { account, scope: "write", feeds: [], issuedAtMs: Date.now() });
  }

  private record(step: (oracle: Oracle) => unknown): void {
    step(this.oracle);
    this.history.push(step);
  }
}
