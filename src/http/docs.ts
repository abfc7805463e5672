import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import type { FastifyInstance } from "fastify";
import { type Assets, mountAssets } from "./assets.js";

/** People paste the admin key into this page, so the browser is told to let it reach nothing but this server. */
const POLICY =
  "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Fanline API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="docs"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script src="docs/start.js"></script>
</html>`;

const START = `SwaggerUIBundle({
  url: new URL("openapi.json", location.href).href,
  dom_id: "#docs",
  deepLinking: true,
  validatorUrl: null,
});`;

/** Only the package's files are used. Its plugin would be loaded at every start, for a page that is seldom read. */
function swaggerFile(name: string): Promise<string> {
  return readFile(createRequire(import.meta.url).resolve(`@fastify/swagger-ui/static/${name}`), "utf8");
}

const ASSETS: Assets = {
  "/openapi.json": [
    "application/json",
    async () => JSON.stringify(await (await import("./openapi.js")).openApiDocument()),
  ],
  "/docs": ["text/html", () => PAGE],
  "/docs/start.js": ["text/javascript", () => START],
  "/docs/swagger-ui-bundle.js": ["text/javascript", () => swaggerFile("swagger-ui-bundle.js")],
  "/docs/swagger-ui.css": ["text/css", () => swaggerFile("swagger-ui.css")],
};

export function mountDocs(app: FastifyInstance): void {
  mountAssets(app, ASSETS, { "content-security-policy": POLICY });
  app.get("/docs/", (_request, reply) => reply.redirect("../docs"));
}
