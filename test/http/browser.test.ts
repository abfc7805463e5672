import { fileURLToPath } from "node:url";
import Fastify from "fastify";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { ENDPOINTS } from "../../src/http/endpoints.js";
import { describeWith } from "../support/servers/available.js";
import { browserNeed, bundle, launchBrowser } from "./chromium.js";
import { startServer, type TestServer } from "./support.js";

const CLIENT = fileURLToPath(new URL("../../src/client/index.ts", import.meta.url));

/** An application's site, which serves the client. */
function createSite() {
  const site = Fastify({ forceCloseConnections: true });
  site.get("/", (_, reply) => reply.type("text/html").send("<!doctype html><title>Site</title>"));
  site.get("/client/index.js", async (_, reply) => reply.type("text/javascript").send(await bundle(CLIENT)));
  return site;
}

describeWith([browserNeed], "in a browser", () => {
  const [listed, unlisted] = [createSite(), createSite()];
  let server: TestServer;
  let browser: Browser;
  beforeAll(async () => {
    for (const site of [listed, unlisted]) await site.listen({ host: "127.0.0.1", port: 0 });
    server = await startServer({ corsOrigins: [listed.listeningOrigin] });
    browser = await launchBrowser();
  });
  afterAll(async () => {
    await browser?.close();
    await Promise.all([server.stop(), listed.close(), unlisted.close()]);
  });

  it("/docs shows every route and can call one, with no outside request", async () => {
    const page = await browser.newPage();
    page.setDefaultTimeout(0);
    const origins = new Set();
    const errors: string[] = [];
    page.on("request", (request) => origins.add(new URL(request.url()).origin));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(`${server.url}/docs`);
    await page.getByRole("button", { name: "Authorize" }).click();
    await page.locator(".modal-ux input").fill(server.adminKey);
    await page.locator(".modal-ux button.authorize").click();
    await page.locator(".modal-ux .close-modal").click();
    expect(await page.locator(".opblock").count()).toBe(ENDPOINTS.length + 2);

    await page.getByText("Create a post").click();
    await page.getByRole("button", { name: "Try it out" }).click();
    await page.getByRole("button", { name: "Execute" }).click();
    expect(await page.locator(".live-responses-table .response .response-col_status").textContent()).toBe(
      "201",
    );
    expect([...origins]).toEqual([server.url]);
    expect(errors).toEqual([]);
  });

  /** As text, which the test runner does not rewrite. */
  async function useClientFrom(site) {
    const page = await browser.newPage();
    await page.goto(site.listeningOrigin);
    const options = { url: server.url, token: server.sign({ account: "..", scope: "write" }) };
    return page.evaluate(`import("/client/index.js").then(async ({ createClient }) => {
      const feeds = createClient(${JSON.stringify(options)});
      await feeds.follow("..", "a/b");
      await feeds.editPost((await feeds.post({ author: ".." })).id, { text: "from a page" });
      const refusal = await feeds.timeline("other").catch((error) => error.code);
      return [(await feeds.timeline("..")).items.map((post) => post.text), refusal];
    }).catch((error) => error.code ?? error.message)`);
  }

  it("the client works from a listed origin, and from no other", async () => {
    expect(await useClientFrom(unlisted)).toBe("unavailable");
    expect(await useClientFrom(listed)).toEqual([["from a page"], "forbidden"]);
  });
});
