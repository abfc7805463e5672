import { createClient, FanlineError } from "../src/client/index.js";
import { createTransport, type Send } from "../src/client/transport.js";

const KEY = "fanline.key";
const ACCOUNT = "fanline.account";
const TIMEOUT_MS = 10_000;

export type Client = ReturnType<typeof createClient>;

export interface Session {
  id: number;
  client: Client;
  /** For the demo's own route, which the client does not know. */
  send: Send;
  /** Whose timeline to open first. */
  account: string;
}

let sessions = 0;

/** Relative to the page, so that it works behind a proxy's prefix. */
const SERVER_URL = new URL(".", location.href).href;

export function connect(key: string): Pick<Session, "client" | "send"> {
  const options = { url: SERVER_URL, token: key, timeoutMs: TIMEOUT_MS };
  return { client: createClient(options), send: createTransport(options) };
}

export function keepKey(key: string): void {
  sessionStorage.setItem(KEY, key);
}

export function keepAccount(account: string): void {
  sessionStorage.setItem(ACCOUNT, account);
}

export function forgetKey(): void {
  for (const name of [KEY, ACCOUNT]) sessionStorage.removeItem(name);
}

/** From what this tab has kept, and from a link's fragment, which then leaves the address. */
export function openSession(): Session | undefined {
  // A plus is part of many a key, and never a space.
  const link = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  history.replaceState(null, "", location.pathname + location.search);
  const key = link.get("key") || sessionStorage.getItem(KEY);
  const account = link.get("account") ?? sessionStorage.getItem(ACCOUNT) ?? "";
  keepAccount(account);
  if (!key) return undefined;
  keepKey(key);
  return { id: ++sessions, ...connect(key), account };
}

/** Why the key will not do, if that is what the error means. */
export function refusalOf(error: unknown): string | undefined {
  if (!(error instanceof FanlineError)) return undefined;
  if (error.code === "forbidden") return "That is an account's token. The console needs the admin key.";
  return error.code === "unauthorized" ? "That is not this server's admin key." : undefined;
}
