import { ERROR_STATUS, type ErrorCode, FanlineError, messageOf } from "../model/errors.js";
import { json } from "./encode.js";
import { type Token, TokenSource } from "./token-source.js";

const DEFAULT_TIMEOUT_MS = 30_000;
/** Timers fire at once when set for longer. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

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

function baseOf(url: string | URL): string {
  try {
    const base = new URL(url ?? "http:", (globalThis as { location?: URL }).location?.href);
    if (/^https?:$/.test(base.protocol)) return base.origin + base.pathname.replace(/\/?$/, "/");
  } catch {
    // Refused below.
  }
  throw new FanlineError(
    "invalid_setting",
    "url must be the server's address, such as http://127.0.0.1:4180",
  );
}

async function read(response: Response, base: string): Promise<unknown> {
  const { ok, status, headers } = response;
  const text = await response.text();
  const type = headers.get("content-type") ?? "";
  if (status === 204) return undefined;
  if (ok && type.startsWith("application/json")) return JSON.parse(text);
  if (type.startsWith("application/problem+json")) {
    const { code, detail, index } = JSON.parse(text);
    if (Object.hasOwn(ERROR_STATUS, code)) throw new FanlineError(code, detail, { index });
  }
  throw new FanlineError(
    PROXY_CODES[status] ?? "unavailable",
    `Unexpected answer from ${base}: status ${status}`,
  );
}

export function createTransport(options: ClientOptions): Send {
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

  return async <Result>(method: string, path: string, body?: unknown): Promise<Result> => {
    const abort = new AbortController();
    const init = { method, body: body === undefined ? undefined : json(body), signal: abort.signal };
    const timer = setTimeout(
      () => abort.abort(new FanlineError("unavailable", `No answer from ${base} within ${timeoutMs} ms`)),
      Math.min(timeoutMs, MAX_TIMEOUT_MS),
    );
    try {
      let response = await attempt(path, init);
      // A refused request did nothing, so even a write is safe to send again.
      if (response.status === 401 && tokens.renewable) {
        await response.text();
        response = await attempt(path, init);
      }
      return (await read(response, base)) as Result;
    } catch (cause) {
      if (cause instanceof FanlineError) throw cause;
      const reason = messageOf((cause as Error | undefined)?.cause ?? cause);
      throw new FanlineError("unavailable", `Cannot reach ${base}: ${reason}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  };
}
