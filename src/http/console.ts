import { readFile } from "node:fs/promises";
import type { FastifyInstance } from "fastify";
import { FanlineError } from "../model/errors.js";
import { type Assets, mountAssets } from "./assets.js";

/** The same folder from src/http and from dist/http. */
const BUILT = new URL("../../dist/console/", import.meta.url);

/** Where this route is mounted, the console offers a button for it. */
export const CELEBRITY_PATH = "/v1/demo/celebrity";

const HEADERS = {
  // The page holds the admin key. It may reach only this server, and no string can become markup in it.
  "content-security-policy": [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
};

function built(name: string): Promise<string> {
  return readFile(new URL(name, BUILT), "utf8").catch((cause: unknown) => {
    throw new FanlineError("not_found", "The console has not been built: run npm run build", { cause });
  });
}

export function mountConsole(app: FastifyInstance): void {
  async function page(): Promise<string> {
    const html = await built("index.html");
    const isDemo = app.hasRoute({ method: "POST", url: CELEBRITY_PATH });
    return isDemo ? html.replace("<body>", "<body data-demo>") : html;
  }
  const assets: Assets = {
    "/": ["text/html", page],
    "/console/main.js": ["text/javascript", () => built("main.js")],
    "/console/main.css": ["text/css", () => built("main.css")],
    "/console/icon.svg": ["image/svg+xml", () => built("icon.svg")],
  };
  mountAssets(app, assets, HEADERS);
}
