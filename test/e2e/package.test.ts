import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, it } from "vitest";
import { CLEAN_ENVIRONMENT, freshDataDir, launch } from "../cli/fanline-process.js";
import { PAGES } from "../guides/guide.js";
import { tempFolder } from "../support/servers/process.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const checkout = tempFolder("checkout");
const app = tempFolder("app");
const installed = join(app, "node_modules", "fanline");
const command = join(installed, manifest.bin.fanline);

const PROGRAM = `
import { openFanline, type Post } from "fanline";
import { createClient } from "fanline/client";

const [dataDir, url, token] = process.argv.slice(2);
const feeds = await openFanline({ dataDir });
await feeds.follow("alice", "bob");
await feeds.post({ author: "bob", text: "Hello" });
await feeds.close();

const client = createClient({ url, token });
const posts: Post[] = (await client.timeline("alice")).items;
console.log(posts[0].text);

// @ts-expect-error A post needs an author, which shows that the types are not "any".
export const wrong = () => feeds.post({}).then(() => client.post({ author: "a" }));
// @ts-expect-error Likewise for the client.
export const alsoWrong = () => client.post({});
`;

beforeAll(() => {
  for (const name of [
    "package.json",
    "tsconfig.json",
    "src",
    "console",
    "docs",
    "deploy",
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
  ]) {
    cpSync(join(ROOT, name), join(checkout, name), { recursive: true });
  }
  writeFileSync(join(checkout, "deploy/.env"), "FANLINE_ADMIN_KEY=secret");
  symlinkSync(join(ROOT, "node_modules"), join(checkout, "node_modules"));
  execFileSync("npm", ["pack"], { cwd: checkout, env: CLEAN_ENVIRONMENT, stdio: "pipe" });
  mkdirSync(installed, { recursive: true });
  const tarball = join(checkout, `fanline-${manifest.version}.tgz`);
  execFileSync("tar", ["-xzf", tarball, "-C", installed, "--strip-components=1"]);
  // Installing would need the registry. Only declared dependencies are linked, so a missing one still shows.
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"]) {
    const link = join(app, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link);
  }
});

it("has a command, a library and a client that work, with types, outside the checkout", async () => {
  const node = (...args) => launch(process.execPath, args, { cwd: app });
  expect(readFileSync(command, "utf8")).toMatch(/^#!\/usr\/bin\/env node\n/);
  expect((await node(command, "--version").ended).stdout).toBe(`${manifest.version}\n`);

  writeFileSync(join(app, "app.mts"), PROGRAM);
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node", "app.mts"];
  const compiled = await launch(join(ROOT, "node_modules/.bin/tsc"), flags, { cwd: app }).ended;
  expect(compiled).toMatchObject({ code: 0, stdout: "" });

  // A browser's program has no Node.js types.
  writeFileSync(join(app, "page.mts"), 'export { createClient } from "fanline/client";');
  const forBrowser = [...flags.slice(0, -2), "", "--noEmit", "page.mts"];
  expect(await launch(join(ROOT, "node_modules/.bin/tsc"), forBrowser, { cwd: app }).ended).toMatchObject({
    code: 0,
    stdout: "",
  });

  const [, url] = await node(command, "serve", "--port", "0").printed(/listening on (\S+)/);
  const token = (await node(command, "token", "alice").ended).stdout.trim();
  expect(await node("app.mjs", "fanline-data", url, token).ended).toMatchObject({
    code: 0,
    stdout: "Hello\n",
  });
  for (const path of ["/docs", "/"]) expect((await fetch(url + path)).status).toBe(200);
});

it("holds every file that its docs point to, and not the secrets that they put beside them", () => {
  const pointedTo = PAGES.flatMap((page) => {
    const text = readFileSync(join(installed, page), "utf8");
    const links = Array.from(text.matchAll(/\]\((?!\w+:)([\w./-]*\w\.\w+)[#)]/g), ([, path]) =>
      join(dirname(page), path),
    );
    return [...links, ...(text.match(/deploy\/\w[\w.]*\w/g) ?? [])];
  });
  expect(pointedTo).toContain("deploy/compose.yaml");
  expect(pointedTo.filter((path) => !existsSync(join(installed, path)))).toEqual([]);
  expect(readdirSync(join(installed, "deploy"))).not.toContain(".env");
});

it("stops cleanly when npm start gets SIGTERM", async () => {
  const env = { FANLINE_PORT: "0", FANLINE_DATA_DIR: freshDataDir() };
  const npm = launch("npm", ["start"], { cwd: checkout, env });
  await npm.printed(/listening on/);
  const { code, stderr } = await npm.stop("SIGTERM");
  expect(stderr).toContain("Stopping");
  expect(code).toBe(0);
});

it.each([
  ["kafka/queue.js", "kafkaBrokers: ['127.0.0.1:1']", "@platformatic/kafka"],
  ["sqs/queue.js", "kafkaBrokers: [], sqsQueueUrl: 'http://127.0.0.1:1/0/q.fifo'", "@aws-sdk/client-sqs"],
])("says what to install when %s lacks its client", async (_, settings, client) => {
  const script = `(await import("./dist/backends/open.js")).openQueue({ ${settings} })`;
  const run = launch(process.execPath, ["--input-type=module", "-e", script], { cwd: installed });
  expect((await run.ended).stderr).toContain(`needs its client: run npm install ${client}`);
});
