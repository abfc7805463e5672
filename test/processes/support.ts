import { readFileSync } from "node:fs";
import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.js";
import { type SettingName, type SettingOptions, variableOf } from "../../src/settings/definitions.js";
import { freshDataDir, start } from "../cli/fanline-process.js";
import { waitUntil } from "../support/servers/process.js";

/** One keep-alive connection, and so one child. */
function connection(url: string, key: string) {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  const open = (route: string, { as = key, body = undefined as unknown } = {}) => {
    const [method, path] = route.split(" ");
    const headers = { authorization: `Bearer ${as}`, "content-type": "application/json" };
    return new Promise<IncomingMessage>((resolve, reject) => {
      request(url + path, { method, headers, agent }, resolve)
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  };
  const send = async (...given: Parameters<typeof open>) => {
    const response = await open(...given);
    const body = await text(response);
    const json = /json/.test(response.headers["content-type"]) ? JSON.parse(body) : undefined;
    return { status: response.statusCode, headers: response.headers, body, json };
  };
  return {
    open,
    send,
    /** Each series' value, by its name and labels. */
    async scrape(): Promise<Record<string, number>> {
      const lines = (await send("GET /metrics")).body.matchAll(/^fanline_(.*) (\S+)$/gm);
      return Object.fromEntries(Array.from(lines, ([, series, value]) => [series, Number(value)]));
    },
  };
}

export function startGroup(options: SettingOptions = {}) {
  const settings = Object.entries({ port: 0, dataDir: freshDataDir(), ...options });
  const variables = settings.map(([name, value]) => [variableOf(name as SettingName), String(value)]);
  return start(["serve", "--processes", "2"], Object.fromEntries(variables));
}

/** A server of two processes. */
export async function serveGroup(options: SettingOptions = {}) {
  const server = startGroup(options);
  const [, url, keyFile] = await server.printed(/listening on (\S+)[\s\S]*Admin key: (.*)\n/);
  const key = options.adminKey ?? readFileSync(keyFile, "utf8").trim();
  const client = createClient({ url, token: key });
  const connect = () => connection(url, key);

  /** A connection to each child. */
  async function children() {
    const found = new Map<number, ReturnType<typeof connect> & { pid: number }>();
    await waitUntil("both children to answer", async () => {
      const each = connect();
      const { processes } = (await each.send("GET /v1/status")).json;
      // The one that answers has the latest report.
      const [{ pid, reportedAt }, next] = processes.sort((a, b) => b.reportedAt.localeCompare(a.reportedAt));
      if (reportedAt !== next?.reportedAt) found.set(pid, { ...each, pid });
      return found.size === 2;
    });
    return [...found.values()];
  }

  const tokenOf = (account: string) => client.createToken({ account, scope: "write" });
  return { ...server, url, port: Number(new URL(url).port), key, keyFile, connect, children, tokenOf };
}
