import { Writable } from "node:stream";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { FanlineError } from "../../src/model/errors.js";
import { exportAll } from "../../src/transfer/export.js";
import { importFile } from "../../src/transfer/import.js";
import type { ImportKind } from "../../src/transfer/kinds.js";
import { pick, seeded } from "../../src/workload/random.js";
import { inPieces } from "../transfer/read.js";
import { mutate, SCALE, SEED } from "./mutate.js";
import { onEachDatabase } from "./targets.js";

const POSTS = `id,author,text,created_at,feeds,data,visibility,reply_to,parent_author
1,ann,"One, ""two""
three",2024-05-01T12:00:00Z,"{a,b}","{""n"":1}",public,,
2,ben,A reply,1714564900,,,,1,ann
`;
const FILES: [ImportKind, string][] = [
  ["follows", "follower,followee,pending\r\nann,ben,false\r\nben,cat,true\r\n"],
  ["follows", "# An edge list\n1 2\n2 3\n3 1\n"],
  ["blocks", "\ufeffaccount\ttarget\nann\tdan\n"],
  ["mutes", "account;target\nann;eve\n"],
  ["accounts", '{"id":"ann","private":true,"data":{"a":[1]}}\n{"id":7}\n'],
  ["posts", POSTS],
  [
    "posts",
    '{"author":"ann","id":9,"text":"Hi","createdAt":"2024-05-01","notify":["ben"],"deleted":false}\n',
  ],
  [
    "posts",
    '{"_id":{"$oid":"a1"},"user":{"id":"ann"},"body":"Hi","date":{"$date":"2024-05-01"},"stats":{"likes":1}}\n',
  ],
  [
    "follows",
    "id,follower_id,followed_id,created_at,deleted_at\n1,7,8,2024-05-01,\n2,9,8,2024-05-01,2024-05-02\n",
  ],
  ["reactions", "post,post_author,account,kind\n1,ann,ben,like\n"],
];

onEachDatabase((target) => {
  it("imports a damaged file of any format, or says what is wrong with it", async () => {
    const [{ engine, logLines }, random] = [target.server, seeded(SEED)];
    const chunks: Buffer[] = [];
    await exportAll(engine, new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) }));
    const outcomes = new Set<string>();
    for (const [kind, content] of [...FILES, ["all", Buffer.concat(chunks)] as const]) {
      const sound = Buffer.from(content);
      await importFile(engine, kind, inPieces(sound));
      for (let round = 0; round < 60 * SCALE; round++) {
        const damaged = round % 10 === 0 ? mutate(random, gzipSync(sound)) : mutate(random, sound);
        const source = inPieces(round % 10 === 1 ? gzipSync(damaged) : damaged, pick(random, [7, 65_536]));
        const error = await importFile(engine, kind, source).then(
          () => undefined,
          (thrown) => thrown,
        );
        outcomes.add(error ? "refused" : "imported");
        const clear = !error || (error instanceof FanlineError && error.status < 500);
        expect(clear, `${kind} ${JSON.stringify(String(damaged))}: ${error?.stack}`).toBe(true);
      }
    }
    expect(outcomes.size).toBe(2);
    // Whatever got in can be read back.
    await exportAll(engine, new Writable({ write: (_chunk, _, done) => done() }));
    expect(logLines.filter((line) => JSON.parse(line).level >= 40)).toEqual([]);
  });
});
