import { ERROR_STATUS, type ErrorCode, FanlineError, messageOf } from "../model/errors.js";
import { LONGEST_TIMER_MS } from "../model/retry.js";
import { json } from "./encode.js";
import { type Token, TokenSource } from "./token-source.js";

const DEFAULT_TIMEOUT_MS = 30_000;

/** What a proxy in front of the server may mean by its own answers. Any other is an outage. */
const PROXY_CODES: Record<number, ErrorCode> = { 413: "too_large", 429: "rate_limited" };

export interface ClientOptions {
  /** The server's address, with any prefix that a proxy adds. In a page it may be relative. */
  url: string | URL;
  /** The admin key, a token, or a callback that is asked for a token at first and whenever one is refused. */
  token: Token;
  /** In place of the global `fetch`. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** For a whole call. 30 seconds by default. */
  timeoutMs?: number;
}

/** `path` is relative to the server's address. */
export type Send = <Result>(method: string, path: string, body?: unknown) => Promise<Result>;

const OPTIONS = ["url", "token", "fetch", "timeoutMs"] satisfies (keyof ClientOptions)[];

function refuseUnknown(options: ClientOptions): void {
  const unknown = Object.keys(options).find((name) => !(OPTIONS as string[]).includes(name));
  if (unknown === undefined) return;
  const detail = `There is no option ${JSON.stringify(unknown)}; the client takes ${OPTIONS.join(", ")}`;
  throw new FanlineError("invalid_setting", detail);
}

function pageLocation(): { href: string; origin: string } | undefined {
  return (globalThis as { location?: { href: string; origin: string } }).location;
}

function baseOf(url: string | URL): string {
  try {
    const base = new URL(url ?? "http:", pageLocation()?.href);
    if (/^https?:$/.test(base.protocol)) return base.origin + base.pathname.replace(/\/?$/, "/");
  } catch {
    // Refused below.
  }
  throw new FanlineError(
    "invalid_setting",
    "url must be the server's address, such as http://127.0.0.1:4180",
  );
}

/** The error in a problem document, unless its code is not one of Fanline's. */
export function problemIn(text: string): FanlineError | undefined {
  const { code, detail, index } = JSON.parse(text);
  return Object.hasOwn(ERROR_STATUS, code) ? new FanlineError(code, detail, { index }) : undefined;
}

function hasType({ headers }: Response, type: string): boolean {
  return headers.get("content-type")?.startsWith(type) ?? false;
}

async function refusalIn(response: Response, base: string): Promise<FanlineError> {
  const { status } = response;
  const text = await response.text();
  return (
    (hasType(response, "application/problem+json") ? problemIn(text) : undefined) ??
    new FanlineError(PROXY_CODES[status] ?? "unavailable", `Unexpected answer from ${base}: status ${status}`)
  );
}

/** A browser reports an origin that the server does not allow just as it does an outage. */
function corsHint(base: string): string {
  const origin = pageLocation()?.origin;
  if (origin === undefined || origin === new URL(base).origin) return "";
  return `. If the server is up, check that its FANLINE_CORS_ORIGINS has ${origin}`;
}

/** Makes a request, and has `read` take the response, within the timeout. `read` gives up on it with `refuse`. */
type Exchange = <Result>(
  path: string,
  init: RequestInit,
  abort: AbortController,
  read: (response: Response, refuse: () => Promise<never>) => Promise<Result>,
) => Promise<Result>;

function createExchange(options: ClientOptions): Exchange {
  const { fetch: fetchWith = (url, init) => fetch(url, init), timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (!(timeoutMs > 0)) throw new FanlineError("invalid_setting", "timeoutMs must be a number above 0");
  const base = baseOf(options.url);
  const tokens = new TokenSource(options.token);

  async function attempt(path: string, init: RequestInit & { signal: AbortSignal }): Promise<Response> {
    const token = tokens.get(init.signal);
    const headers: Record<string, string> = { authorization: `Bearer ${await token}` };
    if (init.body !== undefined) headers["content-type"] = "application/json";
    // A redirect that is followed can turn a write into a GET.
    const response = await fetchWith(base + path, { ...init, headers, redirect: "manual" });
    if (response.status === 401) tokens.discard(token);
    return response;
  }

  return async (path, request, abort, read) => {
    const init = { ...request, signal: abort.signal };
    const timer = setTimeout(
      () => abort.abort(new FanlineError("unavailable", `No answer from ${base} within ${timeoutMs} ms`)),
      Math.min(timeoutMs, LONGEST_TIMER_MS),
    );
    try {
      let response = await attempt(path, init);
      // A refused request did nothing, so even a write is safe to send again.
      if (response.status === 401 && tokens.renewable) {
        await response.text();
        response = await attempt(path, init);
      }
      return await read(response, async () => Promise.reject(await refusalIn(response, base)));
    } catch (cause) {
      if (cause instanceof FanlineError) throw cause;
      const reason = messageOf((cause as Error | undefined)?.cause ?? cause);
      throw new FanlineError("unavailable", `Cannot reach ${base}: ${reason}${corsHint(base)}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  };
}

export function createTransport(options: ClientOptions): Send {
  refuseUnknown(options);
  const exchange = createExchange(options);
  return async (method, path, body) => {
    const init = { method, body: body === undefined ? undefined : json(body) };
    return exchange(path, init, new AbortController(), async (response, refuse) => {
      if (response.status === 204) return undefined;
      return response.ok && hasType(response, "application/json")
        ? JSON.parse(await response.text())
        : refuse();
    });
  };
}

/** Opens event streams. The timeout holds until one is open; from then on it is for `abort` to end. */
export function createConnector(
  options: ClientOptions,
): (path: string, abort: AbortController) => Promise<ReadableStream<Uint8Array<ArrayBuffer>>> {
  const exchange = createExchange(options);
  return (path, abort) =>
    exchange(path, { method: "GET" }, abort, async (response, refuse) =>
      response.ok && response.body && hasType(response, "text/event-stream") ? response.body : refuse(),
    );
}
