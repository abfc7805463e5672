import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient, FanlineError, type FeedApi } from "../../../src/client/index.js";
import { ADMIN_KEY, type FanlineProcess } from "../fanline-process.js";

const RETRY_MS = 100;
const MAX_TRIES = 900;
/** Longer than any pause. A write that its client gave up on could land after that client's next one. */
const TIMEOUT_MS = 120_000;

// With a timeout of its own, it also heeds the server's, and never reuses a connection that is about to be closed.
const agent = new Agent({ keepAlive: true, timeout: TIMEOUT_MS });

/** As much of `fetch` as the client uses, at a fraction of its cost, which would otherwise be most of a campaign's. */
async function leanFetch(url: string, { method, headers, body, signal }: RequestInit): Promise<Response> {
  const length = { "content-length": Buffer.byteLength((body as string) ?? "") };
  const sent = request(url, { method, headers: { ...(headers as object), ...length }, agent });
  if (signal) signal.onabort = () => sent.destroy(signal.reason);
  const [answer] = (await once(sent.on("error", () => {}).end(body), "response")) as [IncomingMessage];
  let text = "";
  await once(
    answer.setEncoding("utf8").on("data", (chunk) => {
      text += chunk;
    }),
    "end",
  );
  const status = answer.statusCode as number;
  const get = (name: string) => answer.headers[name];
  return { status, ok: status < 300, headers: { get }, text: async () => text } as unknown as Response;
}

/** What stands between clients and servers: like a load balancer, it goes on to the next server after a failure. */
export class Gateway {
  /** The calls that were answered 503, or not at all, and so were repeated. Any other error is the caller's. */
  readonly refusals: string[] = [];
  /** What clients have done and had checked, by kind. */
  readonly done: Record<string, number> = {};
  /** A write, an imported row or a read. */
  operations = 0;
  requests = 0;
  private readonly clients = new Map<string, FeedApi>();

  constructor(private readonly servers: readonly FanlineProcess[]) {}

  count(kind: string, operations = 1): void {
    this.done[kind] = (this.done[kind] ?? 0) + 1;
    this.operations += operations;
  }

  /** Begins at the server of this number. `inDoubt` says that an earlier try may have taken effect. */
  call<Result>(
    first: number,
    call: (client: FeedApi, inDoubt: boolean) => Promise<Result>,
    token = ADMIN_KEY,
  ): Promise<Result> {
    return this.persist((tries) => call(this.clientOf(this.urlOf(first + tries), token), tries > 0));
  }

  async persist<Result>(attempt: (tries: number) => Promise<Result>): Promise<Result> {
    for (let tries = 0; ; tries++) {
      try {
        const result = await attempt(tries);
        this.requests++;
        return result;
      } catch (error) {
        if (!(error instanceof FanlineError) || error.status !== 503 || tries === MAX_TRIES) throw error;
        this.refusals.push(error.message);
        if (tries % this.servers.length === this.servers.length - 1) await sleep(RETRY_MS);
      }
    }
  }

  /** A client whose stream resumes on the next server each time that it breaks. */
  roaming(first: number, token: string): FeedApi {
    let server = first;
    const url = this.urlOf(first);
    return createClient({
      url,
      token,
      fetch: (to, init) => fetch(to.replace(url, this.urlOf(server++)), init),
    });
  }

  private clientOf(url: string, token: string): FeedApi {
    const client =
      this.clients.get(url + token) ?? createClient({ url, token, fetch: leanFetch, timeoutMs: TIMEOUT_MS });
    // Tokens are many, and each is soon done with.
    if (token === ADMIN_KEY) this.clients.set(url + token, client);
    return client;
  }

  private urlOf(server: number): string {
    return (this.servers[server % this.servers.length] as FanlineProcess).url;
  }
}
