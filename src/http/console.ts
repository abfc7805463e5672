import { readFile } from "node:fs/promises";
import type { FastifyInstance } from "fastify";
import { FanlineError } from "../model/errors.js";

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

const ASSETS = { "main.js": "text/javascript", "main.css": "text/css", "icon.svg": "image/svg+xml" };

function built(name: string): Promise<string> {
  return readFile(new URL(name, BUILT), "utf8").catch((cause: unknown) => {
    throw new FanlineError("not_found", "The console has not been built: run npm run build", { cause });
  });
}

export function mountConsole(app: FastifyInstance): void {
  const serve = (path: string, type: string, load: () => Promise<string>): void => {
    let body: string | undefined;
    app.get(path, async (_request, reply) => {
      body ??= await load();
      return reply.type(`${type}; charset=utf-8`).headers(HEADERS).send(body);
    });
  };
  serve("/", "text/html", async () => {
    const page = await built("index.html");
    const isDemo = app.hasRoute({ method: "POST", url: CELEBRITY_PATH });
    return isDemo ? page.replace("<body>", "<body data-demo>") : page;
  });
  for (const [name, type] of Object.entries(ASSETS)) serve(`/console/${name}`, type, () => built(name));
}
