import { writeFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { waitUntil } from "../support/servers/process.js";
import { fanline, freshDataDir, serve, start } from "./fanline-process.js";

const ROWS = 6_000;

function table(header: string, row: (at: number) => string) {
  return [header, ...Array.from({ length: ROWS }, (_, at) => row(at)), ""].join("\n");
}

/** Standard input is held open, short of the last rows, so the import cannot finish before the signal. */
async function interrupt(kind, dataDir, text, signal, hasBegun) {
  const running = start(["import", kind, "-", "--data-dir", dataDir]);
  running.child.stdin.write(text.slice(0, -100));
  await waitUntil("the first rows", hasBegun);
  return running.stop(signal);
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

    const input = "who,text,created_at\nbob,old,2010-01-01\nbob,bad,01/02/2010\n";
    const posts = await fanline(["import", "posts", "-", "--columns", "author=who", "--data-dir", dataDir], {
      input,
    });
    expect(posts).toMatchObject({ code: 1, stdout: "1 added, 0 already present, 0 skipped\n" });
    expect(posts.stderr).toMatch(/^fanline: Line 3: createdAt "01\/02\/2010" is ambiguous.*\n$/);
    expect(await texts()).toEqual(["live", "old"]);
  });

  it("finishes after a kill with no duplicates, and yields to live edits, deletes and unfollows", async () => {
    const dataDir = freshDataDir();
    const { client } = await serve(dataDir);
    const bob = () => client.getAccount("bob");
    const files = {
      posts: table("author,text,createdAt", (at) => `bob,post ${at >> 1},${1_600_000_000 + (at >> 1)}`),
      follows: table("follower,followee", (at) => `fan${at},bob`),
    };
    await interrupt("posts", dataDir, files.posts, "SIGKILL", async () => (await bob()).postCount);
    const stopped = await interrupt(
      "follows",
      dataDir,
      files.follows,
      "SIGINT",
      async () => (await bob()).followerCount,
    );
    expect(stopped.code).toBe(130);
    expect(stopped.stdout).toBe(`${(await bob()).followerCount} added, 0 already present, 0 skipped\n`);
    expect((await bob()).postCount).toBeLessThan(ROWS);

    const oldest = async () => (await client.posts("bob", { before: new Date(1_600_000_001_000) })).items;
    const [edited, deleted] = await oldest();
    await client.editPost(edited.id, { text: "edited" });
    await client.deletePost(deleted.id);
    await client.unfollow("fan0", "bob");
    await client.unfollow(`fan${ROWS - 1}`, "bob");

    for (const [kind, text] of Object.entries(files)) {
      writeFileSync(`${dataDir}.csv`, text);
      expect((await fanline(["import", kind, `${dataDir}.csv`, "--data-dir", dataDir])).code).toBe(0);
    }
    expect(await bob()).toMatchObject({ postCount: ROWS - 1, followerCount: ROWS - 2 });
    expect(await oldest()).toMatchObject([{ id: edited.id, text: "edited" }]);
  });
});
