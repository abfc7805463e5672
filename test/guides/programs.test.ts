import { symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { transformSync } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { freshDataDir, launch, serve } from "../cli/fanline-process.js";
import { tempFolder } from "../support/servers/process.js";
import { blocksOf, PAGES, saveModule } from "./guide.js";

const programOf = (page) => [...blocksOf(page, "ts"), ...blocksOf(page, "js")].join("\n");

it.each(PAGES.filter((page) => programOf(page) && page !== "docs/guides/browser.md"))(
  "the program in %s prints what it says",
  async (page) => {
    const cwd = dirname(saveModule(""));
    let code = programOf(page);
    const address = "http://127.0.0.1:4180";
    if (code.includes(address)) code = code.replace(address, (await serve(join(cwd, "fanline-data"))).url);
    writeFileSync(join(cwd, "guide.js"), transformSync(code, { loader: "ts" }).code);
    const run = await launch(process.execPath, ["guide.js"], { cwd, env: { FORCE_COLOR: "0" } }).ended;
    expect(run.code, run.stderr).toBe(0);
    expect(run.stdout.match(/.+/g)).toEqual(code.match(/(?<=^\/\/ → ).*/gm));
  },
);

it("has only TypeScript that compiles strictly", async () => {
  const cwd = tempFolder("types");
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
  for (const page of PAGES) {
    writeFileSync(join(cwd, `${page.replaceAll("/", "-")}.mts`), blocksOf(page, "ts").join("\n"));
  }
  const paths = { fanline: [resolve("src/index.ts")], "fanline/client": [resolve("src/client/index.ts")] };
  const compilerOptions = { paths, noEmit: true, rootDir: "/" };
  const config = { extends: resolve("tsconfig.json"), compilerOptions, include: ["*.mts"] };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify(config));
  expect(await launch(resolve("node_modules/.bin/tsc"), [], { cwd }).ended).toMatchObject({
    code: 0,
    stdout: "",
  });
});

it("has a receiver that takes a real webhook", async () => {
  const { receive } = await import(saveModule(blocksOf("docs/notifications.md", "ts")[1]));
  const webhookSecret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
  const received: string[] = [];
  const server = createServer(async (request, response) => {
    received.push(receive(webhookSecret, await text(request), request.headers));
    response.end();
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const webhookUrl = `http://127.0.0.1:${server.address().port}`;
  const feeds = await openFanline({ dataDir: freshDataDir(), webhookUrl, webhookSecret });
  onTestFinished(() => feeds.close().then(() => void server.close()));
  await feeds.follow("bob", "ada");
  await expect.poll(() => received[0], { timeout: 60_000 }).toBe("For ada: a follow from bob");
});
