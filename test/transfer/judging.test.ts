import { appendFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openFanline } from "../../src/index.js";
import { tempFolder } from "../support/servers/process.js";
import { inPieces, read } from "./read.js";

const DAY = "2024-05-01";

/** Posts with one more column, as a table and as JSON Lines. */
function postsWith(heading, values, firstId = 41) {
  const rows = values.map((value, at) => ({
    id: firstId + at,
    author: "ann",
    text: "Hi",
    date: DAY,
    [heading]: value,
  }));
  const cell = (value) =>
    value === undefined
      ? ""
      : `"${(typeof value === "object" ? JSON.stringify(value) : String(value)).replaceAll('"', '""')}"`;
  return [
    [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(cell))].join("\n"),
    rows.map((row) => JSON.stringify(row)).join("\n"),
  ];
}

const many = (value) => Array.from({ length: 40 }, (_, at) => value(at));

describe("a column that no field takes", () => {
  it.each(
    Object.entries({
      flags: [true, false],
      "one flag throughout": ["t", "t"],
      "flags as numbers": [0, 1],
      "words of state": ["live", "held for review", "gone"],
      "one word throughout": many(() => "entwurf"),
      "many words of state": Array.from({ length: 90 }, (_, at) => `stage ${at % 25}`),
      "states as numbers": [0, 2, 3],
      "states as larger numbers": many((at) => 100 * (1 + (at % 3))),
      "times with gaps": [DAY, undefined],
      "times with zero dates for gaps": [DAY, "0000-00-00 00:00:00"],
      "Unix times with 0 for gaps": [1714564800, 0],
      "times to come": ["2999-01-01", "2999-01-02"],
      "ids with gaps": [undefined, 9000],
      "ids with 0 for gaps": many((at) => (at % 2) * (40 + at)),
      "the ids of threads' first posts": many((at) => 41 + at - (at % 2)),
      "names with gaps": many((at) => (at ? `reader${at}` : undefined)),
      lists: [["bob"], []],
    }),
  )("is refused, under any name, if it holds %s, until it is ignored", async (_, values) => {
    for (const file of postsWith("zork", values)) {
      expect(await read("posts", file)).toEqual({
        records: [],
        error: expect.stringMatching(/^"zork" holds .* --ignore zork$/),
      });
      expect((await read("posts", file, { ignore: ["zork"] })).records).toHaveLength(values.length);
    }
  });

  it.each([
    ["reply_count", [0, 1]],
    ["numComments", [0, 1]],
    ["last_seen_at", [DAY, undefined]],
    ["status_id", [41, 42]],
    ["weight", [1, 1]],
    ["zork", [3, 170, 12]],
    ["zork", [0.5, undefined]],
    ["updated_at", [DAY, undefined]],
    ["zork", [DAY, "2024-06-01"]],
    ["zork", [undefined, undefined]],
    ["zork", ["https://a.example/1.png", undefined]],
    ["zork", many((at) => `It was sent from room ${at}.`)],
    ["id_str", ["41", "42"]],
    ["lang", ["en", "en"]],
    ["username", ["annie", "annie"]],
  ])("passes unasked, with a notice, as %s with values %#", async (heading, values) => {
    for (const file of postsWith(heading, values)) {
      const notices = [];
      const { records, error } = await read("posts", file, { onNotice: (notice) => notices.push(notice) });
      expect([error, records.length]).toEqual([undefined, values.length]);
      if (file.includes(heading)) expect(notices).toEqual([`Ignoring "${heading}".`]);
    }
  });

  it.each([
    ["a harmless heading over other values", "author,text,like_count\nann,Hi,hidden\n", /"like_count" holds/],
    ["a heading that ends like a count's", "author,text,only_replies\nann,Hi,1\n", /"only_replies" holds/],
    ["the first of the file", "state,author,text\ndraft,ann,Hi\nlive,ann,Ho\n", /"state" holds/],
    [
      "inside an object",
      '{"author":"ann","text":"Hi","meta":{"draft":true}}',
      /"meta.draft" holds true or false/,
    ],
    ["the name of an object", '{"author":"ann","text":"Hi","group":{"name":"staff"}}', /"group.name" holds/],
    ["a parent in every row", "id,post_id,author,text\n1,501,ann,Hi\n2,502,bob,Ho\n", /replyTo=post_id/],
    [
      "a recipient in every row",
      "author,toUserId,text\n7,815,Hi\n815,90,Ho\n",
      /"toUserId" holds what may be ids/,
    ],
    [
      "a parent in column 1",
      `thread_id,author,text\n${many((at) => `${at || 1},ann,Hi`).join("\n")}`,
      /replyTo=thread_id/,
    ],
    ["the id of a nested post", '{"post":{"id":5},"author":"ann","text":"Hi"}', /--ignore post.id$/],
    [
      "the last of some event",
      `author,text,last_hidden_at\nann,Hi,\nann,Ho,${DAY}\n`,
      /"last_hidden_at" holds/,
    ],
    [
      "a time that no post has",
      `author,text,createdAt,publishedAt\nann,Hi,${DAY},\n`,
      /"publishedAt" holds no time/,
    ],
  ])("is judged also as %s", async (_, file, message) => {
    expect(await read("posts", file)).toEqual({ records: [], error: expect.stringMatching(message) });
  });
});

describe("a file in which no column could change a row", () => {
  it.each([
    ["follows", "follow_id,follower,followee\n9,ann,bob\n4000,cy,bob\n"],
    ["posts", "author,message_id,text\nann,71,Hi\nbob,75,Ho\ncy,76,Hu\n"],
    ["accounts", "id,avatar_id,suspended_at\n1,700,\n2,31,\n"],
    ["mutes", "account,target,expires_at\nann,bob,\ncy,bob,\n"],
  ])("needs no flag: %s in case %#", async (kind, file) => {
    const { records, error } = await read(kind, file);
    expect([error, records.length]).toEqual([undefined, file.split("\n").length - 2]);
  });
});

describe("a telling value in the last row of a long input", () => {
  // More than is sampled, committed at once, or kept in memory.
  const ROWS = 5_000;
  const text = "x".repeat(1_000);
  const long = (header, row, last) => `${header}${`${row}\n`.repeat(ROWS)}${last}\n`;

  it.each([
    ["a time", long("author,text,removed\n", `ann,${text},`, `ann,Hi,${DAY}`), {}, /"removed" holds a time/],
    [
      "a key",
      long("", `{"author":"ann","text":"${text}"}`, '{"author":"ann","draft":true}'),
      {},
      /"draft" holds/,
    ],
    [
      "no time",
      long("author,text,date\n", `ann,${text},${DAY}`, "ann,Hi,"),
      {},
      /^Line 5002: createdAt is empty/,
    ],
    ["an escape", long("author\ttext\n", `ann\t${text}`, "ann\ta\\nb"), {}, /^Line 5002: .* --escapes/],
    [
      "a date in the other order",
      long("author,text,date\n", `ann,${text},1/5/2024`, "ann,Hi,1/25/2024"),
      { dateOrder: "day-first" },
      /^Line 5002: .* read day-first/,
    ],
  ])("keeps every row out, if it is %s", async (_, file, options, message) => {
    expect(await read("posts", inPieces(file, 65_536), options)).toEqual({
      records: [],
      error: expect.stringMatching(message),
    });
  });

  it("is looked for in a copy of a stream, which leaves no file behind", async () => {
    const folder = tempFolder("spool");
    vi.stubEnv("TMPDIR", folder);
    onTestFinished(() => void vi.unstubAllEnvs());
    const lines = Array.from({ length: ROWS }, (_, at) => `${at},ann,${text}\n`);
    const { records } = await read("posts", Readable.from(["id,author,text\n", ...lines]));
    expect(records.map((post) => `${post.externalId},${post.author},${post.text}\n`)).toEqual(lines);
    expect(readdirSync(folder)).toEqual([]);

    vi.stubEnv("TMPDIR", join(folder, "absent"));
    expect((await read("posts", ["id,author,text\n", ...lines].join(""))).error).toMatch(
      /Import it from a file, or set TMPDIR/,
    );
  });
});

describe("an import into a database", () => {
  async function fresh() {
    const feeds = await openFanline({ dataDir: tempFolder("transfer") });
    onTestFinished(() => feeds.close());
    return feeds;
  }

  it("takes no row that was added to the file after it was checked", async () => {
    const [feeds, file] = [await fresh(), join(tempFolder("growing"), "follows.csv")];
    writeFileSync(file, "follower,followee,ended\nann,bob,\n");
    const onNotice = () => appendFileSync(file, `cy,bob,${DAY}\n`);
    expect(await feeds.import("follows", file, { onNotice })).toEqual({ added: 1, present: 0, skipped: 0 });
  });

  it("skips a follow that was undone, and keeps one that was made again", async () => {
    const feeds = await fresh();
    const file = `follower,followee,deleted_at\nann,bob,${DAY}\ncy,bob,${DAY}\nann,bob,\n`;
    expect(await feeds.import("follows", inPieces(file))).toEqual({ added: 1, present: 0, skipped: 2 });
    expect([await feeds.isFollowing("ann", "bob"), await feeds.isFollowing("cy", "bob")]).toEqual([
      true,
      false,
    ]);
  });

  it("stores nothing in a dry run, and says how the file would be read", async () => {
    const feeds = await fresh();
    const dryRun = (file) => feeds.import("posts", inPieces(file), { dryRun: true });
    expect(
      await dryRun(`id,user,body,date,parent_id,views\n1,ann,Hi,${DAY},0,9\n2,bob,Ho,${DAY},1,4\n`),
    ).toMatchObject({
      rows: 2,
      columns: [
        ...["id", "author", "text", "createdAt", "replyTo"].map((field) => ({ field })),
        { column: "views", field: null, reading: "is ignored: it holds numbers" },
      ],
      sentences: [
        'ann posts "Hi" at 2024-05-01T00:00:00.000Z, as post 1',
        'bob replies to post 1 with "Ho" at 2024-05-01T00:00:00.000Z, as post 2',
      ],
    });
    await expect(dryRun("author,text,draft\nann,Hi,t\n")).rejects.toThrow(/"draft" holds/);
    await expect(dryRun(`author\n${"a".repeat(300)}\n`)).rejects.toThrow(/^Line 2: author must be at most/);
    expect(await feeds.export(join(tempFolder("export"), "all.jsonl"))).toEqual({ records: 0 });
  });
});
