import Fastify from "fastify";
import { expect, it, onTestFinished, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { browserNeed, bundle, launchBrowser } from "../http/chromium.js";
import { startServer } from "../http/support.js";
import { describeWith } from "../support/servers/available.js";
import { blocksOf, saveModule } from "./guide.js";

const PAGE = "docs/guides/browser.md";

/** The guide's application, and a Fanline set up as it says. */
async function startApplication() {
  const site = Fastify({ forceCloseConnections: true });
  const streams = { opened: 0 };
  site.get("/", (_, reply) => reply.type("text/html").send(blocksOf(PAGE, "html")[0]));
  site.get("/feed.js", async (_, reply) =>
    reply.type("text/javascript").send(await bundle(saveModule(script))),
  );
  // Until the stream is open, tokens are about to expire, as any is in the end.
  site.get("/feed-token", async () =>
    streams.opened === 0 ? server.sign({ account: "ann", expiresIn: 4 }) : feedToken("ann"),
  );
  const origin = await site.listen({ host: "127.0.0.1", port: 0 });
  const [name, value] = blocksOf(PAGE, "sh")[0].trim().split("=");
  const server = await startServer({}, { [name]: value.replace("https://app.example.com", origin) });
  server.app.server.on("request", ({ method, url }) => {
    if (method === "GET" && url.includes("/live")) streams.opened++;
  });
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await Promise.all([site.close(), server.stop()]);
  });
  const [backend, script] = blocksOf(PAGE, "js").map((code) =>
    code.replace("https://feeds.example.com", server.url),
  );
  vi.stubEnv("FANLINE_ADMIN_KEY", server.adminKey);
  const { feedToken } = await import(saveModule(backend));
  return { origin, streams, admin: createClient({ url: server.url, token: server.adminKey }) };
}

describeWith([browserNeed], "the guide for a browser", () => {
  it("loads a timeline, follows it past its token's expiry, and posts", async () => {
    const { origin, streams, admin } = await startApplication();
    await admin.follow("ann", "bob");
    const old = await admin.post({ author: "bob", text: "before" });
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    const shows = (...texts) =>
      expect
        .poll(async () => [...errors, ...(await page.locator("li").allTextContents())], { timeout: 60_000 })
        .toEqual(texts);

    await page.goto(origin, { waitUntil: "commit" });
    await shows("bob: before");
    const markup = await admin.post({ author: "bob", text: "<b>live</b>" });
    await shows("bob: <b>live</b>", "bob: before");

    await expect.poll(() => streams.opened, { timeout: 60_000 }).toBeGreaterThan(1);
    await admin.editPost(old.id, { text: "edited" });
    await admin.deletePost(markup.id);
    await page.getByLabel("Your post").fill("mine");
    await page.getByRole("button", { name: "Post" }).click();
    await shows("ann: mine", "bob: edited");
  });
});
