import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { inPieces, read } from "./read.js";

const follow = (follower, followee) => ({ kind: "follow", follower, followee });
const EXPECTED = { records: [follow("007", "1"), follow("2", "3")], error: undefined };

describe("a file of follows", () => {
  it.each(
    Object.entries({
      "no header and no last line end": "007,1\n2,3",
      "a byte order mark and CRLF": "\ufefffollower,followee\r\n007,1\r\n2,3\r\n",
      "bare CRs": "follower,followee\r007,1\r2,3\r",
      "semicolons and empty rows": "sep=;\nFollower;Followee\n;\n007;1\n\n2;3\n;\n",
      "runs of spaces": "  007   1\n2\t3  \n",
      "a time in column 3": "007 1 1082040961\n2 3 1082040962\n",
      comments: "# from one to another\n% sym\n007\t1\n# 4\t5\n2\t3\n",
      "a reversed header in a comment": "# ToNodeId FromNodeId\n1 007 5\n3 2 5\n",
      "titles above a header": "Follows\nExported on,1 May\n\nfollower,followee\n007,1\n2,3\n",
      "titles and no header": "Our graph\n\n007\t1\n2\t3\n",
      "reordered and extra columns": "id,Followed ID,source,follower_id\n1,1,web,007\n2,3,app,2\n",
      "user_id as the followee": "user_id,follower_id\n1,007\n3,2\n",
      "user_id as the follower": "user_id,following_id\n007,1\n2,3\n",
      "quotes and padding": '"follower" , "followee"\n"=""007""" , "1"\n 2,3 \n',
      "a SQL shell's layout": " follower | followee\n----------+---------\n 007 | 1\n 2 | 3\n",
      "two files joined": "follower,followee\n007,1\n\ufefffollower,followee\n2,3\n",
      "JSON Lines": '{"follower":"007","followee":1}\n\n{"to":3,"from":2,"weight":1}\n',
      "lines picked out of an export":
        '{"kind":"follow","follower":"007","followee":1}\n{"kind":"follow","follower":2,"followee":3}',
      "a Markdown fence": "```csv\n007,1\n2,3\n```\n",
      gzip: Buffer.concat([gzipSync("007 1\n"), gzipSync("2 3\n")]),
    }),
  )("reads the same with %s, however its bytes arrive", async (_, content) => {
    expect(await read("follows", content)).toEqual(EXPECTED);
    expect(await read("follows", inPieces(content, 1))).toEqual(EXPECTED);
  });

  it.each([
    ["Mary Ann,bob\n", follow("Mary Ann", "bob")],
    ['"Mary Ann" bob\n', follow("Mary Ann", "bob")],
    ['"#cats",#dogs\n', follow("#cats", "#dogs")],
    ["user1,user2\n", follow("user1", "user2")],
    ['{"follower":" a","followee":"1.2E+18"}', follow(" a", "1.2E+18")],
  ])("keeps the names in %j", async (content, record) => {
    expect(await read("follows", content)).toEqual({ records: [record] });
  });

  it.each([
    ["", /no header and no rows/],
    ["user,friend\nalice,bob\n", /^Line 1: .* look like headings.*--columns follower=/],
    ["x,y\n1,2\n", /^Line 1: .* look like headings/],
    ["following_id,followed_id,user\n1,2,3\n", /^Line 1: .* could each be the followee/],
    ["a,b\nfollowee,follower\nc,d\n", /^Line 1: this looks like a row/],
    ["1,alice,bob\n", /^Line 1: with 3 values and no header/],
    ["Mary Ann bob\nalice bob\n", /^Line 1: with 3 values and no header/],
    ["1 2\n3 4 5\n", /^Line 2: expected 2 values but found 3/],
    ["a,b\n#cats,b\n", /^Line 2: this could be a comment or a row/],
    ["a,b\n//host/a,b\n", /^Line 2: this could be a comment or a row/],
    ["follower,followee\n\na,\n", /^Line 3: followee is empty/],
    ["a,b\n1.23457E+18,b\n", /^Line 2: follower "1.23457E\+18" .* spreadsheet/],
    ["11\t1,204\n11\t35\n", /^Line 1: followee "1,204" .* spreadsheet/],
    ["u,v\nann,bob\ncy,di\n", /^Line 1: .* look like headings/],
    [`a,b${",1".repeat(2_000)}\n`, /^Line 1: there are more than 2000 columns/],
    ['{"follower":9007199254740993,"followee":1}', /^Line 1: follower is too large to be exact/],
    ['{"kind":"unfollow","follower":1,"followee":2}', /^Line 1: .* import all/],
    ['[{"follower":1,"followee":2}]', /^Line 1: this is a JSON array/],
    [Buffer.from("a,b\nc,d\nZoë,b\n", "latin1"), /^Line 3: this is not UTF-8/],
    [Buffer.from("\ufeffa,b\n", "utf16le"), /^Line 1: this is not UTF-8/],
  ])("refuses the file of case %#", async (content, message) => {
    expect((await read("follows", content)).error).toMatch(message);
  });

  it("takes the columns that it is told to", async () => {
    const named = { columns: { follower: "fan", followee: "idol" } };
    expect(await read("follows", "Idol,Fan\n1,007\n3,2\n", named)).toEqual(EXPECTED);
    expect(await read("follows", "8,1,007\n9,3,2\n", { columns: { follower: 3, followee: 2 } })).toEqual(
      EXPECTED,
    );
  });

  it("takes nothing from a cut-off gzip", async () => {
    const rows = Array.from({ length: 300 }, (_, at) => follow(String(at), String(at * 7_919 + 100_000)));
    const whole = gzipSync(rows.map((row) => `${row.follower} ${row.followee}\n`).join(""));
    for (let length = 2; length < whole.length; length += 37) {
      const { records, error } = await read("follows", inPieces(whole.subarray(0, length), 100));
      expect(error).toMatch(/^Line \d+: the gzip data is cut off/);
      expect(records).toEqual([]);
    }
  });

  it.each([
    ["a line", "a,b\nc,", "x"],
    ["an open quote", 'follower,followee\nc,"d\n', "some,more\n"],
  ])("stops reading at the size limit in %s that goes on and on", async (_, start, filler) => {
    let bytes = 0;
    function* long() {
      yield start;
      for (const piece = filler.repeat(5_000); bytes < 2 ** 26; bytes += piece.length) yield piece;
    }
    expect((await read("follows", Readable.from(long()))).error).toMatch(/^Line 2: .* limit of 4 MB/);
    expect(bytes).toBeLessThan(6 * 2 ** 20);
  });
});
