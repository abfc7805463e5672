import { Command } from "commander";
import { describe, expect, it } from "vitest";
import { addReadingFlags, readingOptions } from "../../src/cli/reading-flags.js";
import { sentenceOf } from "../../src/transfer/sentences.js";
import { read } from "./read.js";

const DAY = "2024-05-01";
const AT = "at 2024-05-01T00:00:00.000Z";
const FOLLOWS = ["ann follows bob", "cy follows bob"];
const NUMBERED = ["17 follows 28", "39 follows 28"];
const MINE = ["NAME follows ann@a.example", "NAME follows bob@b.example"];
const THREAD = [`ann posts "Hi" ${AT}, as post 1`, `bob replies to post 1 of ann with "Ho" ${AT}, as post 2`];

async function said(kind, file, flags = "") {
  const command = addReadingFlags(new Command()).parse(flags.split(" ").filter(Boolean), { from: "user" });
  const { records, error } = await read(kind, file, readingOptions(command.opts()));
  return { sentences: records.map(sentenceOf), error };
}

describe("the flags that a refusal advises", () => {
  const list = "Account address,Show boosts,Languages\nann@a.example,true,\nbob@b.example,false,\n";

  it.each([
    [
      "one account's list",
      "follows",
      list,
      "",
      "--set follower=NAME --columns followee=accountaddress --ignore showboosts",
      MINE,
    ],
    [
      "that list by numbers",
      "follows",
      list,
      "--columns follower=1,followee=2",
      "--set follower=NAME --columns followee=accountaddress --ignore showboosts",
      MINE,
      true,
    ],
    [
      "a list with no header",
      "blocks",
      "ann\nbob\n",
      "",
      "--set account=NAME --columns target=1",
      ["NAME blocks ann", "NAME blocks bob"],
    ],
    [
      "flags under a known heading",
      "follows",
      "user,following\nann@a.example,true\nbob@b.example,true\n",
      "",
      "--set follower=NAME --columns followee=user --ignore following",
      MINE,
    ],
    [
      "a header that is unlike its rows",
      "follows",
      "Ego,Alter\nann,bob\ncy,bob\n",
      "",
      "--columns follower=Ego,followee=Alter",
      FOLLOWS,
    ],
    [
      "a header that is like its rows",
      "follows",
      "Who,Follows whom\nAnn A,Bob B\n",
      "",
      "--columns follower=Who,followee=followswhom",
      ["Ann A follows Bob B"],
    ],
    [
      "a header that shares no name",
      "follows",
      "ego,alter\nann,bob\ncy,bob\n",
      "",
      "--columns follower=ego,followee=alter",
      FOLLOWS,
    ],
    [
      "a row that is unlike the others",
      "follows",
      "Ann,Bob\ncy,di\n",
      "",
      "--no-header",
      ["Ann follows Bob", "cy follows di"],
    ],
    [
      "a header over numbered columns",
      "follows",
      "a,b\n17,28\n39,28\n",
      "--columns follower=1,followee=2",
      "--header",
      NUMBERED,
    ],
    [
      "ids of rows in column 1",
      "follows",
      `90 17 28 ${DAY}\n91 39 28 ${DAY}\n`,
      "",
      "--columns follower=2,followee=3",
      NUMBERED,
    ],
    [
      "weights after rising names",
      "follows",
      "17 28 4\n39 28 2\n",
      "",
      "--columns follower=1,followee=2",
      NUMBERED,
    ],
    [
      "a data frame with its index",
      "follows",
      ",0,1\n0,17,28\n1,39,28\n",
      "",
      "--header --columns follower=2,followee=3",
      NUMBERED,
    ],
    [
      "a data frame without its index",
      "follows",
      "0,1\n17,28\n39,28\n",
      "",
      "--header --columns follower=1,followee=2",
      NUMBERED,
    ],
    [
      "a data frame as JSON",
      "follows",
      '{"0":17,"1":28}\n{"0":39,"1":28}',
      "",
      "--columns follower=0,followee=1",
      NUMBERED,
    ],
    [
      "two columns for one field",
      "follows",
      "follower,following,followed\nann,x,bob\ncy,y,bob\n",
      "",
      "--columns followee=followed",
      FOLLOWS,
    ],
    [
      "a time of undoing",
      "follows",
      `follower,followee,Ended On\nann,bob,\ndi,bob,${DAY}\ncy,bob,\n`,
      "",
      "--columns deleted=endedon",
      FOLLOWS,
    ],
    [
      "an unknown name for the post",
      "reactions",
      `user,photo,postAuthor\nbob,71,ann\n`,
      "",
      "--columns post=photo",
      ["bob reacts to post 71 of ann with like"],
    ],
    [
      "an unknown name for the parent",
      "posts",
      `id,user,text,date,answers\n1,ann,Hi,${DAY},\n2,bob,Ho,${DAY},1\n`,
      "",
      "--columns replyTo=answers",
      THREAD,
    ],
    [
      "a key that the first line lacks",
      "posts",
      `{"id":1,"user":"ann","text":"Hi","date":"${DAY}"}\n{"id":2,"user":"bob","text":"Ho","date":"${DAY}","on":{"id":1}}`,
      "",
      "--columns replyTo=on.id",
      THREAD,
    ],
    [
      "an unknown name for the id",
      "posts",
      `nr,user,text,date,parent\n1,ann,Hi,${DAY},\n2,bob,Ho,${DAY},1\n`,
      "",
      "--columns id=nr",
      THREAD,
    ],
    [
      "an unknown name for the text",
      "posts",
      `id,user,toot,date\n1,ann,Hi,${DAY}\n`,
      "",
      "--columns text=toot",
      [THREAD[0]],
    ],
    [
      "an unknown name for the time",
      "posts",
      "id,user,text,sent\n1,ann,Hi,1714521600\n",
      "",
      "--columns createdAt=sent",
      [THREAD[0]],
    ],
    [
      "an archive of one author",
      "posts",
      `{"tweet":{"id":"1","full_text":"Hi","created_at":"${DAY}"}}`,
      "",
      "--set author=NAME",
      [`NAME posts "Hi" ${AT}, as post 1`],
    ],
    [
      "a month first",
      "posts",
      "user,text,date\nann,Hi,4/30/2024\n",
      "",
      "--date-order month-first",
      ['ann posts "Hi" at 2024-04-30T00:00:00.000Z'],
    ],
    [
      "a dump from Postgres",
      "posts",
      `user\ttext\tdate\nann\t"Hi"\\n\\\\\t${DAY}\n`,
      "",
      "--escapes",
      [`ann posts ${JSON.stringify('"Hi"\n\\')} ${AT}`],
    ],
    [
      "a dump from MySQL",
      "posts",
      `user,text,date\n"ann","\\"Hi\\",\\\nyou","${DAY}"\n`,
      "",
      "--escapes",
      [`ann posts ${JSON.stringify('"Hi",\nyou')} ${AT}`],
    ],
    [
      "a backslash that is text",
      "posts",
      `user\ttext\tdate\nann\tC:\\new\t${DAY}\n`,
      "",
      "--no-escapes",
      [`ann posts ${JSON.stringify("C:\\new")} ${AT}`],
    ],
  ])("give the right rows for %s", async (_, kind, file, given, advised, sentences, instead = false) => {
    expect(await said(kind, file, given)).toEqual({ sentences: [], error: expect.stringContaining(advised) });
    expect(await said(kind, file, instead ? advised : `${given} ${advised}`)).toEqual({ sentences });
  });

  it("make requests of follows that have no time of approval", async () => {
    const file = "follower,followee,approved_at\nann,bob,\n";
    expect((await said("follows", file)).error).toMatch(/--set pending=true .* --ignore approved_at$/);
    expect(await said("follows", file, "--set pending=true --ignore approved_at")).toEqual({
      sentences: ["ann asks to follow bob"],
    });
  });

  it("keep the author, if it is in an object with many keys to ignore", async () => {
    const file = `{"user":{"id":"ann","a":true,"b":true,"c":true,"d":true},"text":"Hi","date":"${DAY}"}`;
    const [advised] = /--ignore \S+$/.exec((await said("posts", file)).error);
    expect(await said("posts", file, advised)).toEqual({ sentences: [`ann posts "Hi" ${AT}`] });
  });

  it("name only what is missing, and only an order that fits", async () => {
    expect((await said("reactions", "user_id,photo_id\n7,1\n")).error).not.toContain("account");
    expect((await said("follows", list)).error).not.toContain("--no-header");
    expect((await said("posts", "user,date\nann,4/30/2024\n")).error).not.toContain("day-first");
  });

  it("are joined by advice to mend the file, where no flag can", async () => {
    const file = "user,text,date\nann,Hi,Tue Apr 30 17:00:00 PDT 2024\n";
    expect((await said("posts", file)).error).toMatch(
      /the zone "PDT".* Put its offset from UTC in its place/,
    );
    expect(await said("posts", file.replace("PDT", "-0700"))).toEqual({
      sentences: [`ann posts "Hi" ${AT}`],
    });
  });

  it.each([
    ["follower,followee\na,b\n", "--set follower=c", /"follower" gives the follower, and so does --set/],
    ["follower,followee\na,b\n", "--ignore folower", /there is no column "folower"/],
    ["follower,followee\na,b\n", "--columns followee=idol", /no column "idol" for the followee/],
    ['{"follower":1,"followee":2}', "--columns pending=waits", /no line has the key "waits"/],
    ["a,b\n", "--set fan=c", /--set: there is no field "fan"/],
    ["a,b\n", "--set pending=maybe", /--set: pending must be true or false/],
    ["1,2,true\n3,4,false\n", "--columns follower=1,followee=2", /column 3 holds true or false.* --ignore 3/],
  ])("are checked themselves: %j with %s", async (file, flags, message) => {
    expect(await said("follows", file, flags)).toEqual({
      sentences: [],
      error: expect.stringMatching(message),
    });
  });
});

describe("what another program wrote", () => {
  it.each([
    ["psql", "follows", " follower | followee\n---+---\n ann | bob\n cy | bob\n(2 rows)\n\n", FOLLOWS],
    [
      "MySQL's shell",
      "follows",
      "+--+--+\n| follower | followee |\n+--+--+\n| ann | bob |\n| cy | bob |\n+--+--+\n2 rows in set (0.00 sec)\n",
      FOLLOWS,
    ],
    ["R", "follows", '"","from","to"\n"1","ann","bob"\n"2","cy","bob"\n', FOLLOWS],
    ["a graph with weights", "follows", "17 28 4\n17 39 1\n", ["17 follows 28", "17 follows 39"]],
    [
      "pandas, with gaps in a column of ids",
      "posts",
      `,id,user,text,date,parent_id\n0,1,ann,Hi,${DAY},\n1,2,bob,Ho,${DAY},1.0\n`,
      THREAD,
    ],
    [
      "mongoexport",
      "posts",
      `{"_id":{"$oid":"1"},"user":"ann","text":"Hi","date":{"$date":{"$numberLong":"1714521600000"}},"__v":0}`,
      [THREAD[0]],
    ],
    [
      "a backslash that no dump would hold",
      "posts",
      `user\ttext\tdate\nann\t\\_\\n\t${DAY}\n`,
      [`ann posts ${JSON.stringify("\\_\\n")} ${AT}`],
    ],
    [
      "a table with columns for reposts and for quotes",
      "posts",
      `id,user,text,date,retweeted_status_id,quoted_status_id\n1,ann,Hi,${DAY},,\n2,bob,Ho,${DAY},,1\n3,cy,,${DAY},2,1\n`,
      [
        THREAD[0],
        `bob quotes post 1 of ann with "Ho" ${AT}, as post 2`,
        `cy reposts post 2 of bob ${AT}, as post 3`,
      ],
    ],
    [
      "a repost whose text is empty",
      "posts",
      `{"id":2,"user":"bob","text":"","date":"${DAY}","repostOf":1,"parentAuthor":"ann"}`,
      [`bob reposts post 1 of ann ${AT}, as post 2`],
    ],
  ])("needs no flag: %s", async (_, kind, file, sentences) => {
    expect(await said(kind, file)).toEqual({ sentences });
  });
});
