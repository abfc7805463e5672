import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { waitUntil } from "../support/servers/process.js";
import { fanline, freshDataDir, serve, start } from "./fanline-process.js";

const ROWS = 6_000;

function table(header: string, row: (at: number) => string) {
  return [header, ...Array.from({ length: ROWS }, (_, at) => row(at)), ""].join("\n");
}

const KILLED_IMPORT = `
  const { openFanline } = await import(${JSON.stringify(new URL("../../src/index.ts", import.meta.url))});
  const [kind, file, dataDir] = process.argv.slice(1);
  const feeds = await openFanline({ dataDir });
  await feeds.import(kind, file, { onProgress: () => process.kill(process.pid, "SIGKILL") });`;

/** The import kills itself after its first commit, so it cannot finish before the signal. */
async function crash(kind, file, dataDir) {
  const child = spawn(process.execPath, [
    "--import",
    "tsx",
    "--input-type=module",
    "-e",
    KILLED_IMPORT,
    kind,
    file,
    dataDir,
  ]);
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
}

describe("fanline import", () => {
  it("is seen at once by a server whose inboxes are warm", async () => {
    const dataDir = freshDataDir();
    const { client } = await serve(dataDir);
    const texts = async () => (await client.timeline("alice")).items.map(({ text }) => text);
    await client.post({ author: "bob", text: "live" });
    expect(await texts()).toEqual([]);

    const follows = await fanline(["import", "follows", "-", "--data-dir", dataDir], {
      input: "alice bob\nalice bob\nbob bob\n",
    });
    expect(follows).toMatchObject({ code: 0, stdout: "1 added, 1 already present, 1 skipped\n" });
    expect(await texts()).toEqual(["live"]);

    const input = "who,text,created_at\nbob,old,2010-01-01\nbob,newer,01/02/2010\n";
    const command = ["import", "posts", "-", "--columns", "author=who", "--data-dir", dataDir];
    const posts = await fanline(command, { input });
    expect(posts).toMatchObject({ code: 1, stdout: "0 added, 0 already present, 0 skipped\n" });
    expect(posts.stderr).toMatch(/^fanline: Line 3: createdAt "01\/02\/2010" is ambiguous.*\n$/);
    expect(await texts()).toEqual(["live"]);
    await fanline([...command, "--date-order", "day-first"], { input });
    expect(await texts()).toEqual(["live", "newer", "old"]);
  });

  it("shows how a file would be read with --dry-run, also one that it refuses, and makes no data folder", async () => {
    const dataDir = freshDataDir();
    const input = "follower_id,followed_id,state\n7,8,active\n";
    const dryRun = (...flags) =>
      fanline(["import", "follows", "-", "--dry-run", "--data-dir", dataDir, ...flags], { input });
    const [refused, passed] = await Promise.all([dryRun(), dryRun("--ignore", "state")]);
    expect(refused).toMatchObject({ code: 1, stdout: expect.stringContaining("state is refused") });
    expect(refused.stderr).toMatch(/--ignore state\n$/);
    expect(passed).toMatchObject({
      code: 0,
      stdout:
        "follower_id is read as follower\nfollowed_id is read as followee\nstate is ignored, as asked\n\n7 follows 8\n\n1 row read, and nothing stored\n",
    });
    expect(existsSync(dataDir)).toBe(false);
  });

  it("counts what it has stored when a signal interrupts it", async () => {
    const dataDir = freshDataDir();
    const { client } = await serve(dataDir);
    const followers = async () => (await client.getAccount("bob")).followerCount;
    const running = start(["import", "all", "-", "--data-dir", dataDir]);
    // An export is stored as it is read. Standard input is held open, so the import cannot finish before the signal.
    running.child.stdin.write(
      table('{"kind":"header","format":"fanline","version":1}', (at) =>
        JSON.stringify({ kind: "follow", follower: `fan${at}`, followee: "bob" }),
      ),
    );
    await waitUntil("the first rows", followers);
    const stopped = await running.stop("SIGINT");
    expect(stopped.code).toBe(130);
    expect(stopped.stdout).toBe(`${await followers()} added, 0 already present, 0 skipped\n`);
  });

  it("finishes after a kill with no duplicates, and yields to live edits, deletes and unfollows", async () => {
    const dataDir = freshDataDir();
    const { client } = await serve(dataDir);
    const bob = () => client.getAccount("bob");
    const files = {
      posts: table("author,text,createdAt", (at) => `bob,post ${at >> 1},${1_600_000_000 + (at >> 1)}`),
      follows: table("follower,followee", (at) => `fan${at},bob`),
    };
    for (const [kind, text] of Object.entries(files)) {
      writeFileSync(`${dataDir}.${kind}`, text);
      await crash(kind, `${dataDir}.${kind}`, dataDir);
    }
    expect((await bob()).postCount).toBeLessThan(ROWS);

    const oldest = async () => (await client.posts("bob", { before: new Date(1_600_000_001_000) })).items;
    const [edited, deleted] = await oldest();
    await client.editPost(edited.id, { text: "edited" });
    await client.deletePost(deleted.id);
    await client.unfollow("fan0", "bob");
    await client.unfollow(`fan${ROWS - 1}`, "bob");

    for (const kind of Object.keys(files)) {
      expect((await fanline(["import", kind, `${dataDir}.${kind}`, "--data-dir", dataDir])).code).toBe(0);
    }
    expect(await bob()).toMatchObject({ postCount: ROWS - 1, followerCount: ROWS - 2 });
    expect(await oldest()).toMatchObject([{ id: edited.id, text: "edited" }]);
  });
});
