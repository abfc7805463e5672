import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { firstIdAt } from "../../src/model/post-id.js";
import { readTime } from "../../src/transfer/times.js";
import { inPieces, read } from "./read.js";

const NOON = "2024-05-01T12:00:00.000Z";

describe("a time", () => {
  it.each([
    "2024-05-01 12:00:00",
    "2024-05-01 14:00:00.000123+02",
    "2024/5/1 12:00 PM",
    "2024-05-01T06:30:00-0530",
    "2024-05-01 12:00:00 UTC",
    "2024-05-01 12:00:00.000999+00",
    "Wed, 01 May 2024 12:00:00 GMT",
    "Wed May 01 12:00:00 +0000 2024",
    "1714564800",
    "1714564800.0",
    "1714564800000",
    "1714564800000000999",
  ])("is read from %s", (text) => expect(readTime(text)).toBe(NOON));

  it.each([
    "01/02/2024",
    "20240501",
    "202405011200",
    "45413.5",
    "1.71E+09",
    "2023-02-29",
    "2023-02-29 12:00:00",
    "2024-05-01 12:00 EST",
  ])("is not guessed from %s", (text) => expect(() => readTime(text)).toThrow(/ambiguous|not a time/));
});

describe("a date that puts the day or the month first", () => {
  it.each([
    ["5/1/2024 12:00", "month-first"],
    ["5/1/24 12:00 PM", "month-first"],
    ["01.05.2024 14:00 +0200", "day-first"],
  ])("is read from %s, given %s", (text, order) => expect(readTime(text, order)).toBe(NOON));

  it("is refused if it does not exist in the given order", () => {
    expect(() => readTime("5/31/2024", "day-first")).toThrow(/not a time that exists, read day-first/);
  });
});

describe("a file of posts", () => {
  it("gives identical rows keys of their own, and the same keys however it was saved", async () => {
    const row = `bob,"hi, ""you""\nthere",${NOON},"a,b","{""x"":1,""y"":2}"\n`;
    const clean = await read("posts", `author,text,createdAt,feeds,data\n${row}${row}`);
    const post = {
      author: "bob",
      text: 'hi, "you"\nthere',
      createdAt: NOON,
      feeds: ["a", "b"],
      data: { x: 1, y: 2 },
    };
    // Databases hold these keys, so a change to them would import old files twice.
    expect(clean.records).toEqual(
      ["nt1IgXeFLibthU9q1", "nt1IgXeFLibthU9q2"].map((importKey) => ({ kind: "post", ...post, importKey })),
    );

    const messyRow = `"{""y"": 2, ""x"": 1}";{a,b};1714564800;"hi, ""you""\r\nthere";bob ;7;NULL\r\n`;
    const messy = `\ufeffData;Feeds;Created At;Body;user_id;likes;type\r\n${messyRow}\r\n${messyRow}`;
    expect(await read("posts", messy)).toEqual(clean);
    expect(await read("posts", `${JSON.stringify(post)}\n`.repeat(2))).toEqual(clean);
  });

  it("keeps an id that Fanline gave, and takes any other as the externalId", async () => {
    const id = String(firstIdAt(Date.parse(NOON)) + 1n);
    const { records } = await read(
      "posts",
      `id,author,createdAt,externalId\n${id},a,${NOON},\n${id},a,2020-01-01,\n007,a,${NOON},\n8,a,${NOON},mine\n`,
    );
    expect(records.map((post) => [post.id, post.externalId, post.importKey])).toEqual([
      [id, undefined, undefined],
      [undefined, id, undefined],
      [undefined, "007", undefined],
      [undefined, "mine", undefined],
    ]);
  });

  it("keeps any text that is quoted, and counts its lines", async () => {
    const text = fc.string({ unit: fc.constantFrom(...'a,;"\n #é😀\t'), minLength: 1 });
    const property = fc.asyncProperty(
      fc.array(text),
      fc.integer({ min: 1, max: 60 }),
      async (texts, pieceBytes) => {
        const file = `text,author\n${texts.map((each) => `"${each.replaceAll('"', '""')}",bob\n`).join("")}`;
        const { records } = await read("posts", inPieces(file, pieceBytes));
        expect(records.map((post) => post.text)).toEqual(texts);
        const { error } = await read("posts", inPieces(`${file}last,\n`, pieceBytes));
        expect(error).toBe(`Line ${file.split("\n").length}: author is empty`);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  it("keeps data whose keys are like MongoDB's", async () => {
    const data = { $date: NOON, place: "home" };
    expect((await read("posts", JSON.stringify({ author: "bob", data }))).records).toMatchObject([{ data }]);
  });

  it("keeps unquoted text as it is", async () => {
    const { records } = await read("posts", 'text\tauthor\n#tbt a 5" disk \tbob\n# Title\tbob\nNULL\tbob\n');
    expect(records.map(({ text }) => text)).toEqual(['#tbt a 5" disk ', "# Title", "NULL"]);
  });

  it.each([
    ["bob,secret\n", /^Line 1: there is no header with a column for author/],
    ["author,text\nbob,secret, more\n", /^Line 2: expected 2 values, as in the header, but found 3/],
    ['author,text\nbob,a\nbob,"secret\nbob,b\n', /^Line 3: a quote is opened and never closed/],
    ['author,text\nbob,"secret\nbob,"b"\n', /^Line 2: a quoted value does not end/],
    ['author, text\nbob, a\nbob, "secret" b\nbob, c\n', /^Line 3: a quoted value does not end/],
    ["author,data\nbob,secret\n", /^Line 2: data must be JSON/],
    ["author,createdAt\nbob,secret\n", /^Line 2: createdAt is not a time/],
    ["author,text,published_at\nbob,secret,\n", /^Line 2: createdAt is empty, .* may be a draft/],
    ["author,feeds\nbob,a;b\n", /^Line 2: feeds is ambiguous/],
    ["author,visibility\nbob,direct\n", /^Line 2: visibility must be public/],
    [
      "author,post_date_gmt\nbob,2024-01-01\n",
      /^"post_date_gmt" holds times.* --columns createdAt=post_date_gmt/,
    ],
    ['{"author":"bob","text":secret}', /^Line 1: this is not a valid JSON object/],
    ['{"author":"bob","id":1234567890123456789}', /^Line 1: id is too large to be exact/],
    [
      `{"author":"bob","data":${"[".repeat(50_000)}${"]".repeat(50_000)}}`,
      /^Line 1: data must be nested at most/,
    ],
  ])("is refused, without echoing text, in case %#", async (content, message) => {
    const { error } = await read("posts", content);
    expect(error).toMatch(message);
    expect(error).not.toContain("secret");
  });
});
