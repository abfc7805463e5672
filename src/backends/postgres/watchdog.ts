// Tells a slow statement from a lost one, which no single timeout can.
//
// Each statement starts with a comment that names its connection. When one has been silent for a while, the
// watchdog asks the server over a new connection which of them it is working on. That works through a pooler too.
// A server that is alive but cannot say, as when it or its pooler is full, gets the benefit of the doubt.
import { randomBytes } from "node:crypto";
import pg from "pg";
import { isRefusal } from "./errors.js";
import { ABANDONED_AFTER_MS } from "./settings.js";

const ANSWER_TIMEOUT_MS = 3_000;
const TAG_START = "/* fanline ";
/** These come of this machine's own want of sockets or of an answer from DNS. */
const LOCAL_FAILURE = /^(EMFILE|ENFILE|EADDRNOTAVAIL|EAI_AGAIN)$/;

/**
 * It also ends any Fanline session that blocks ours and has stopped halfway through sending a statement,
 * as in a COPY. Postgres counts such a session as active, and none of its timeouts can interrupt it.
 */
const INSPECTION = `
  select split_part(ours.query, '*/', 1) || '*/', (
    select count(pg_terminate_backend(blocker.pid)) from pg_stat_activity blocker
    where blocker.pid = any(pg_blocking_pids(ours.pid))
      and blocker.usename = current_user
      and starts_with(blocker.query, '${TAG_START}')
      and blocker.state = 'active'
      and blocker.wait_event_type = 'Client'
      and blocker.query_start < now() - interval '${ABANDONED_AFTER_MS} ms'
  )
  from pg_stat_activity ours
  where ours.state = 'active' and starts_with(ours.query, $1)`;

export type Verdict = "working" | "unheard of" | "unreachable";

export class Watchdog {
  readonly #prefix = `${TAG_START}${randomBytes(4).toString("hex")}-`;
  readonly #ownTag = `${this.#prefix}0 */`;
  #tags = 0;
  #inspection: Promise<(tag: string) => Verdict> | undefined;

  constructor(private readonly config: pg.ClientConfig) {}

  /** The comment for a new connection's statements. */
  newTag(): string {
    return `${this.#prefix}${++this.#tags} */`;
  }

  /** Never rejects. Connections that ask at the same time share one inspection. */
  async verdictOn(tag: string): Promise<Verdict> {
    this.#inspection ??= this.#inspect().finally(() => {
      this.#inspection = undefined;
    });
    return (await this.#inspection)(tag);
  }

  async #inspect(): Promise<(tag: string) => Verdict> {
    let client: pg.Client | undefined;
    let signedIn = false;
    const deadline = setTimeout(() => client?.connection.stream.destroy(), ANSWER_TIMEOUT_MS).unref();
    try {
      client = new pg.Client(this.config).on("error", () => {});
      await client.connect();
      signedIn = true;
      const text = this.#ownTag + INSPECTION;
      const { rows } = await client.query<[string]>({ text, values: [this.#prefix], rowMode: "array" });
      const active = new Set(rows.map(([tag]) => tag));
      // A server that does not show this very statement shows none.
      return (tag) => (active.has(tag) || !active.has(this.#ownTag) ? "working" : "unheard of");
    } catch (error) {
      // A pooler whose pool is full signs a client in, and then keeps its statement waiting.
      const alive =
        error instanceof pg.DatabaseError
          ? isRefusal(error)
          : signedIn || LOCAL_FAILURE.test((error as NodeJS.ErrnoException).code ?? "");
      return () => (alive ? "working" : "unreachable");
    } finally {
      void client?.end().then(() => clearTimeout(deadline));
    }
  }
}
