import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { openStore } from "../../src/backends/open.js";
import { createClient } from "../../src/client/index.js";
import { SILENT } from "../../src/ports/logger.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { start } from "../cli/fanline-process.js";
import { browserNeed, launchBrowser } from "../http/chromium.js";
import { startServer } from "../http/support.js";
import { describeWith } from "../support/servers/available.js";
import { tempFolder } from "../support/servers/process.js";

const PATIENT = { timeout: 100_000 };
const MARKUP = `<img src="/planted" onerror="document.title='ran'"><script>document.title='ran'</script>&amp;`;

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const post = (page: Page, text: string) => page.locator(".post", { hasText: text });
const texts = (page: Page) => expect.poll(() => page.locator(".post p").allTextContents(), PATIENT);

async function enter(page: Page, label: string, text: string) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
}

describeWith([browserNeed], "the console", () => {
  let browser: Browser;
  beforeAll(async () => {
    await import("../../console/build.js");
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  /** Whatever the test does, the page must stay within its origin and its policy, and throw nothing. */
  async function visit(url: string, options = {}) {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENT.timeout);
    const origins = new Set();
    const errors: string[] = [];
    page.on("request", (request) => origins.add(new URL(request.url()).origin));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load"))
        errors.push(message.text());
    });
    onTestFinished(async () => {
      await context.close();
      expect([...origins]).toEqual([new URL(url).origin]);
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  async function serve(settings = {}) {
    const server = await startServer(settings);
    onTestFinished(server.stop);
    const link = (account = "") =>
      `${server.url}/#key=${server.adminKey}&account=${encodeURIComponent(account)}`;
    return { ...server, link, feeds: createClient({ url: server.url, token: server.adminKey }) };
  }

  it("asks for the admin key, says when it is wrong, and keeps it for the tab only", async () => {
    const { url, adminKey, sign, send } = await serve();
    expect((await send("GET /", { as: null })).headers.get("content-security-policy")).toContain(
      "default-src 'none'",
    );
    const page = await visit(`${url}/#key=stale`);
    await page.getByText("not this server's admin key").waitFor();
    await enter(page, "Admin key", sign({ account: "alice" }));
    await page.getByText("an account's token").waitFor();
    await enter(page, "Admin key", adminKey);
    await page.getByText("Healthy").waitFor();
    await page.reload();
    await page.getByText("Healthy").waitFor();

    const otherTab = await page.context().newPage();
    await otherTab.goto(url);
    await otherTab.getByLabel("Admin key").waitFor();
    await button(page, "Sign out").click();
    await page.reload();
    await page.getByLabel("Admin key").waitFor();
  });

  it("takes the key out of a link, shows how to start, and says when the connection is lost", async () => {
    const { url, link, send } = await serve({ adminKey: "a+b/c=".repeat(6) });
    const page = await visit(link());
    await button(page, "Create alice and bob").click();
    expect(page.url()).toBe(`${url}/`);
    await texts(page).toEqual(["Hello"]);
    await page.getByText("This database is empty").waitFor({ state: "detached" });
    expect(await button(page, "Make a celebrity arrive").count()).toBe(0);
    expect((await send("POST /v1/demo/celebrity")).status).toBe(404);

    await page.context().setOffline(true);
    await page.getByText("The connection is lost").waitFor();
    await page.context().setOffline(false);
    await page.getByText("Healthy").waitFor();
  });

  it("keeps a timeline live, marks each post's route, and posts and follows", async () => {
    const { feeds, link } = await serve({ threshold: 1 });
    for (const [follower, followee] of [
      ["ann", "bob"],
      ["ann", "star"],
      ["cat", "star"],
    ])
      await feeds.follow(follower, followee);
    const page = await visit(link("ann"));
    await page.getByText("Nothing here yet").waitFor();
    await feeds.post({ author: "cat", text: "earlier" });
    const small = await feeds.post({ author: "bob", text: "small" });
    const big = await feeds.post({ author: "star", text: "big" });
    await post(page, "small").getByText("pushed", { exact: true }).waitFor();
    await post(page, "big").getByText("pulled", { exact: true }).waitFor();

    await feeds.editPost(small.id, { text: "changed" });
    await feeds.deletePost(big.id);
    await enter(page, "Text to post", "mine");
    await texts(page).toEqual(["mine", "changed"]);
    await enter(page, "Account to follow", "cat");
    await texts(page).toEqual(["mine", "changed", "earlier"]);
    await page.getByLabel("Account to follow").fill("bob");
    await button(page, "Unfollow").click();
    await texts(page).toEqual(["mine", "earlier"]);

    await enter(page, "Account to view", "x".repeat(300));
    await page.getByRole("alert").getByText("256").waitFor();
  });

  it("pages back with no gap after live posts have pushed others off the end", async () => {
    const { feeds, link } = await serve();
    const page = await visit(link("ann"));
    await page.getByText("Nothing here yet").waitFor();
    const sent = Array.from({ length: 90 }, (_, n) => `post ${n}`);
    await feeds.batch(sent.map((text) => ({ op: "post", author: "ann", text })));
    sent.reverse();
    await texts(page).toEqual(sent.slice(0, 60));
    for (const count of [80, 90]) {
      await button(page, "Older posts").click();
      await texts(page).toEqual(sent.slice(0, count));
    }
  });

  it("pins an author, changes the threshold, and replays a dead letter", async () => {
    const dataDir = tempFolder("console");
    const { store } = await openStore(resolveSettings({ dataDir }, {}), SILENT);
    await store.backlog.park({ position: null, body: MARKUP, error: MARKUP, timeMs: Date.now() });
    await store.close();
    const { feeds, link } = await serve({ dataDir });
    await feeds.follow("ann", "bob");
    await feeds.post({ author: "bob" });
    const page = await visit(link());
    const route = expect.poll(() => page.locator("td.route").textContent(), PATIENT);

    await button(page, "Pin bob to pull").press("Enter");
    await route.toBe("pull pinned");
    await button(page, "Pin bob to pull").press("Enter");
    await route.toBe("push ordinary");
    await enter(page, "New threshold", "0");
    await route.toBe("pull celebrity");
    await button(page, "Return to the server's setting").click();
    await route.toBe("push ordinary");

    expect(await page.locator(".letters summary").textContent()).toBe(MARKUP);
    await button(page, "Replay all").click();
    await expect.poll(() => feeds.deadLetters(), PATIENT).toEqual([]);
  });

  it("shows users' text as text, within a phone's width", async () => {
    const { feeds, link } = await serve();
    const author = MARKUP + "w".repeat(150);
    const text = `${MARKUP}\u202e${"w".repeat(2_000)}`;
    await feeds.follow("ann", author);
    const original = await feeds.post({ author, text, type: author });
    await feeds.post({ author, repostOf: original.id, data: { [MARKUP]: MARKUP } });
    const page = await visit(link(author), { viewport: { width: 340, height: 700 }, colorScheme: "dark" });
    await texts(page).toEqual([text, text]);
    expect(await page.locator(".authors bdi").textContent()).toBe(author);
    expect(await page.locator("main img, main script").count()).toBe(0);
    expect(await page.title()).toBe("Fanline console");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(340);
  });

  it("fanline demo: a signed-in link, live charts, a celebrity who comes to be pulled, and nothing left", async () => {
    const folder = tempFolder("demo");
    const demo = start(["demo", "--port", "0"], {
      TMPDIR: folder,
      TSX_DISABLE_CACHE: "1",
      FANLINE_DATA_DIR: join(folder, "real"),
      FANLINE_DATABASE_URL: "not even a URL",
    });
    const [link] = await demo.printed(/http\S+(?=\n)/);
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/^fanline-demo-/)]);
    expect((await fetch(new URL("/v1/demo/celebrity", link), { method: "POST" })).status).toBe(401);

    const page = await visit(link);
    // So that the test need not wait for the whole climb.
    await enter(page, "New threshold", "400");
    await button(page, "Make a celebrity arrive").click();
    for (const route of ["pushed", "pulled"]) {
      await post(page, "superstar").getByText(route, { exact: true }).first().waitFor();
    }
    await page.locator(".demo").getByRole("status").getByText("pulled").waitFor();
    for (const name of ["Posts a second", "Reads a second", "Timeline latency", "Write amplification"]) {
      const value = page.getByRole("figure", { name }).locator("dd").first();
      await expect.poll(async () => Number.parseFloat(await value.innerText()), PATIENT).toBeGreaterThan(0);
    }

    expect(await demo.stop("SIGINT")).toMatchObject({ code: 0, stderr: "" });
    expect(readdirSync(folder)).toEqual([]);
  });
});
