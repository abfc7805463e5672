import { mkdtemp, rm } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { loadCredentials } from "../../src/auth/credentials.js";
import { createServer } from "../../src/http/server.js";
import { openEngine } from "../../src/library/open-engine.js";
import { APPLICATION } from "../../src/model/principal.js";
import { resolveSettings } from "../../src/settings/resolve.js";

export type TestServer = Awaited<ReturnType<typeof startServer>>;

interface Options {
  /** The admin key unless given; null for no Authorization header. */
  as?: string | null;
  json?: unknown;
  body?: string | Uint8Array;
  headers?: Record<string, string>;
}

/** An embedded Fanline in a new folder, listening on a free port. */
export async function startServer(options: Record<string, unknown> = {}, environment = {}) {
  const dataDir = await mkdtemp(join(tmpdir(), "fanline-http-"));
  const settings = resolveSettings({ dataDir, ...options }, environment);
  const logLines: string[] = [];
  const logger = pino({}, { write: (line) => void logLines.push(line) });
  const engine = await openEngine(settings, logger);
  const credentials = await loadCredentials(settings);
  const adminKey = credentials.adminKey as string;
  const app = await createServer({ engine, settings, credentials, logger });
  const url = await app.listen({ host: "127.0.0.1", port: 0 });

  /** Sends "METHOD /path". */
  async function send(line: string, { as = adminKey, json, body, headers }: Options = {}) {
    const [method, path] = line.split(" ");
    const payload = json === undefined ? body : JSON.stringify(json);
    const response = await fetch(url + path, {
      method,
      body: payload,
      redirect: "manual",
      headers: {
        ...(as !== null && { authorization: `Bearer ${as}` }),
        ...(payload !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
    });
    const type = response.headers.get("content-type") ?? "";
    // A stream has no end to wait for.
    const text = type.includes("event-stream")
      ? ((await response.body.cancel()) ?? "")
      : await response.text();
    const parsed = text && type.includes("json") ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, type, text, json: parsed };
  }

  /** Everything that is stored, to show that a request changed nothing. Notifications trail earlier writes. */
  async function contents() {
    const records = [];
    for await (const chunk of engine.exportRecords(APPLICATION)) records.push(...chunk);
    return records.filter(({ kind }) => kind !== "notification");
  }

  async function stop() {
    await app.close();
    await engine.close();
    await rm(dataDir, { recursive: true });
  }

  return { app, engine, url, adminKey, logLines, sign: credentials.signToken, send, contents, stop };
}

/** A bare connection, for what `fetch` will not send. `received` resolves when the server closes it. */
export function openSocket(url: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  let text = "";
  socket.on("data", (chunk) => {
    text += chunk;
  });
  socket.on("error", () => {});
  return { socket, received: new Promise<string>((resolve) => socket.on("close", () => resolve(text))) };
}
