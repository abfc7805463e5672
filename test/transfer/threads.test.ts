import { describe, expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { tempFolder } from "../support/servers/process.js";
import { inPieces, read } from "./read.js";

async function fresh() {
  const feeds = await openFanline({ dataDir: tempFolder("transfer") });
  onTestFinished(() => feeds.close());
  return { feeds, load: (kind, ...lines) => feeds.import(kind, inPieces(lines.join("\n"))) };
}

const HEADER = "id,user_id,parent_id,reblog_of_id,body,created_at";
const ROWS = ["1,ann,,,root", "2,bob,1,,reply", "3,cy,2,,deeper", "4,di,,2,", "5,ann,3,,deepest"].map(
  (row, day) => `${row},2020-01-0${day + 1}`,
);
const ANNS = { author: "ann", externalId: "1" };
const texts = (page) => page.items.map((post) => post.text);

describe("a row that points at a post by the application's id", () => {
  it.each([
    ["oldest first", [ROWS]],
    ["newest first", [ROWS.toReversed()]],
    ["over two files", [ROWS.slice(0, 2), ROWS.slice(2).reverse()]],
  ])("finds it, %s, and adds nothing the second time", async (_, files) => {
    const { feeds, load } = await fresh();
    for (const rows of files) await load("posts", HEADER, ...rows);
    expect(texts(await feeds.replies(ANNS))).toEqual(["reply"]);
    expect(texts(await feeds.replies({ author: "cy", externalId: "3" }))).toEqual(["deepest"]);
    expect((await feeds.posts("di")).items).toMatchObject([{ original: { text: "reply" } }]);
    expect(await load("posts", HEADER, ...ROWS)).toEqual({ added: 0, present: 5, skipped: 0 });
  });

  it("may give Fanline's id, an author's column, or { author, externalId }", async () => {
    const { feeds, load } = await fresh();
    const { id } = await feeds.post(ANNS);
    await feeds.post({ ...ANNS, author: "bob" });
    await load("posts", "author,text,replyTo,parentAuthor", `cy,a,${id},`, "cy,b,1,ann");
    await load(
      "posts",
      JSON.stringify({ author: "cy", text: "c", replyTo: { author: "ann", externalId: 1 } }),
    );
    expect(texts(await feeds.replies(id)).sort()).toEqual(["a", "b", "c"]);
  });

  it.each([
    [["6,ed,7,,x,", "7,ed,99,,x,"], /^Line 8: replyTo "99" is not the id of a post .* 2 rows are left out/],
    [
      ["7,ed,0,,x,"],
      /^Line 7: replyTo "0" is not the id of a post .* If it means none, leave those cells empty/,
    ],
    [["6,ed,7,,x,", "7,ed,6,,x,"], /^Line 7: replyTo "7" leads to posts that point at each other/],
    [
      ["6,ed,,,x,", "7,ed,,6,,", "6,flo,,,x,"],
      /^Line 8: repostOf "6" is the id of a post by "ed" and of one by "flo"/,
    ],
  ])("is left out, with the cause, in case %#", async (rows, message) => {
    const { feeds, load } = await fresh();
    const dated = rows.map((row) => `${row}2020-02-01`);
    await expect(load("posts", HEADER, ...ROWS, ...dated)).rejects.toThrow(message);
    await expect(feeds.getPost({ author: "ed", externalId: "7" })).rejects.toThrow(/no post/);
    expect(texts(await feeds.posts("ann"))).toEqual(["deepest", "root"]);
  });

  it("is not taken for the post that its id names up to a NUL", async () => {
    const { feeds, load } = await fresh();
    await feeds.post(ANNS);
    const row = JSON.stringify({ author: "cy", text: "stray", replyTo: "1\0x" });
    await expect(load("posts", row)).rejects.toThrow(/^Line 1: replyTo must not hold control characters/);
    expect(texts(await feeds.replies(ANNS))).toEqual([]);
  });

  it("takes 0 for none in a column that is never empty, unless a post has that id", async () => {
    const { feeds, load } = await fresh();
    await load("posts", HEADER, "1,ann,0,0,root,", "2,bob,1,0,reply,");
    expect(texts(await feeds.replies(ANNS))).toEqual(["reply"]);
    await feeds.post({ author: "zed", externalId: "0" });
    await load("posts", "id,author,parent_id,text", "3,cy,0,to zero");
    expect(texts(await feeds.replies({ author: "zed", externalId: "0" }))).toEqual(["to zero"]);
  });

  it("may be a reaction, which is a like unless it says otherwise", async () => {
    const { feeds, load } = await fresh();
    await load("posts", HEADER, ...ROWS);
    await load("reactions", "id,user_id,post_id", "1,bob,1", "2,cy,1", "3,cy,2");
    await load("reactions", "kind;account;post;author", "🎉;di;1;ann");
    expect((await feeds.getPost(ANNS, { include: ["reactions"] })).reactions).toEqual({ like: 2, "🎉": 1 });
    await expect(load("reactions", "user,post", "bob,9")).rejects.toThrow(/^Line 2: post "9" is not the id/);
    await feeds.post({ ...ANNS, author: "zed" });
    await expect(load("reactions", "user,post", "ed,1")).rejects.toThrow(/postAuthor column/);
  });
});

describe("who may see what", () => {
  it("comes in from an application's tables", async () => {
    const { feeds, load } = await fresh();
    await load("accounts", "user_id,is_private", "ann,t", "bob,f");
    await load(
      "follows",
      "user_id,following_id,pending",
      "bob,ann,f",
      "cy,ann,t",
      "cy,bob,",
      "di,bob,",
      "ed,bob,",
    );
    await load("mutes", "account_id,target_account_id", "di,bob");
    await load("blocks", "user_id,blocked_by", "ed,bob");
    await load("posts", "author,text,visibility,notify", "ann,a,,", 'bob,b,Followers,"cy,di"');
    const seen = async (reader) =>
      texts(await feeds.timeline(reader))
        .sort()
        .join();
    expect(await Promise.all(["bob", "cy", "di", "ed"].map(seen))).toEqual(["a,b", "b", "", ""]);
    expect((await feeds.requests("ann")).items).toMatchObject([{ id: "cy" }]);
    expect((await feeds.blocks("bob")).items).toMatchObject([{ id: "ed" }]);
    expect((await feeds.posts("bob", { unrestricted: true })).items).toMatchObject([
      { visibility: "followers", notify: ["cy", "di"] },
    ]);
  });

  it.each([
    ["posts", "author,is_private\na,t", /"is_private" holds true or false/],
    ["posts", "author,visibility\na,feeds", /^Line 2: visibility "feeds" needs/],
    ["accounts", "id,locked\na,t", /"locked" holds true or false/],
    ["follows", "follower,followee,accepted\na,b,f", /"accepted" holds true or false/],
    ["reactions", "user,post,vote\na,1,-1", /"vote" holds .* --columns reaction=vote/],
  ])("is not dropped from %s with the columns that are ignored", async (kind, content, message) => {
    expect(await read(kind, content)).toEqual({ records: [], error: expect.stringMatching(message) });
  });
});
