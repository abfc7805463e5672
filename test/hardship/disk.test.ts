import { chmodSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { openFanline } from "../../src/index.js";
import { serve } from "../cli/fanline-process.js";
import { tempFolder, unprivileged } from "../support/servers/process.js";
import { run } from "../support/servers/programs.js";
import { smallDisk } from "./small-disk.js";

const MB = 2 ** 20;
const post = (at: number) => ({ author: "bob", externalId: `p${at}`, text: "x".repeat(20_000) });

async function expectToRideOut(dataDir: string, squeeze: (pid: number) => Promise<() => unknown>) {
  const server = await serve(dataDir);
  const { client } = server;
  await client.follow("ada", "bob");
  const relieve = await squeeze(server.child.pid);
  const kept: string[] = [];
  const filling = async () => {
    for (let at = 0; at < 150; at++) kept.unshift((await client.post(post(at))).id);
  };
  await expect(filling()).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(/disk/),
  });
  const ids = async (api = client) => (await api.timeline("ada", { limit: 200 })).items.map(({ id }) => id);
  expect(kept.length).toBeGreaterThan(0);
  expect(await ids()).toEqual(kept);

  await relieve();
  kept.unshift((await client.post(post(kept.length))).id);
  await server.stop("SIGKILL");
  const restarted = await serve(dataDir);
  expect(await ids(restarted.client)).toEqual(kept);
  await restarted.stop("SIGKILL");
}

it("refuses writes on a full disk, serves reads, and goes on once there is room", async ({ skip }) => {
  const folder = await smallDisk(8, skip);
  await expectToRideOut(folder, async () => {
    writeFileSync(join(folder, "ballast"), Buffer.alloc(6 * MB));
    return () => rmSync(join(folder, "ballast"));
  });
});

it("does the same at a limit on the size of files", async ({ skip }) => {
  await run("prlimit", ["--version"]).catch(() => skip("needs prlimit"));
  await expectToRideOut(tempFolder("disk"), async (pid) => {
    const limit = (bytes: unknown) => run("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`]);
    await limit(2 * MB);
    return () => limit("unlimited");
  });
});

async function closedDatabase() {
  const dataDir = tempFolder("disk");
  const feeds = await openFanline({ dataDir });
  await feeds.batch(Array.from({ length: 50 }, (_, at) => ({ op: "post", ...post(at) })));
  await feeds.close();
  return { dataDir, file: join(dataDir, "fanline.db") };
}

it.each([
  ["an empty folder", undefined, 0o555],
  ["a folder", 0o666, 0o555],
  ["a database file", 0o444, 0o777],
])("will not start on %s that is read-only, and says where", async (_, fileMode, folderMode) => {
  const { dataDir, file } = await closedDatabase();
  if (fileMode) chmodSync(file, fileMode);
  else rmSync(file);
  chmodSync(dataDir, folderMode);
  // Root may write anywhere.
  if (unprivileged.uid) process.seteuid(unprivileged.uid);
  const outcome = await openFanline({ dataDir }).then(
    (feeds) => feeds.close(),
    (error) => error,
  );
  if (unprivileged.uid) process.seteuid(0);
  chmodSync(dataDir, 0o700);
  expect(outcome).toMatchObject({ code: "invalid_setting", message: expect.stringContaining(file) });
  if (!fileMode) return expect(readdirSync(dataDir)).toEqual([]);

  chmodSync(file, 0o600);
  const feeds = await openFanline({ dataDir });
  await feeds.post(post(50));
  expect((await feeds.getAccount("bob")).postCount).toBe(51);
  await feeds.close();
});

const overwrite = (file: string, from: number, to?: number) =>
  writeFileSync(file, readFileSync(file).fill(0xa5, from, to));

it.each([
  ["its header overwritten", (file: string) => overwrite(file, 0, 100)],
  ["its tables overwritten", (file: string) => overwrite(file, 4096)],
  ["its posts overwritten", (file: string) => overwrite(file, MB / 2)],
  ["its end cut off", (file: string) => truncateSync(file, MB / 2)],
])("names a database with %s as damaged", async (_, damage) => {
  const { dataDir, file } = await closedDatabase();
  damage(file);
  const reading = openFanline({ dataDir }).then((feeds) =>
    feeds.posts("bob", { limit: 50 }).finally(() => feeds.close()),
  );
  await expect(reading).rejects.toMatchObject({
    code: "incompatible_database",
    message: expect.stringContaining(`${file} is damaged`),
  });
});
