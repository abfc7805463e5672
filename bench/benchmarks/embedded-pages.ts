import { join } from "node:path";
import type { Bench } from "../harness/bench.js";
import {
  assertSamePages,
  inParallel,
  readersOf,
  spaced,
  warmEmbedded,
  whileWarm,
} from "../harness/community.js";
import { embeddedCopy, FIXED_ROUTING } from "../harness/datasets.js";
import { keyRequests, pageRate, profileIfWanted, tokenRequests } from "../harness/page-load.js";
import { type Probed, startBaseline, startFanline } from "../harness/processes.js";
import { alternate } from "../harness/rounds.js";

async function pageOfMedianSize(server: Probed, readers: string[]): Promise<string> {
  const pages = await inParallel(spaced(readers, 101), async (reader) =>
    JSON.stringify(await server.timeline(reader)),
  );
  return pages.sort((a, b) => Buffer.byteLength(a) - Buffer.byteLength(b))[pages.length >> 1] as string;
}

/** Warm pages over HTTP from SQLite and process memory, against Fastify's ceiling and against a SQL join. */
export async function embeddedPages(bench: Bench): Promise<void> {
  const { size, report } = bench;
  const readers = readersOf(bench);
  const dataDir = await embeddedCopy(bench);
  const fanline = await startFanline(bench, "serve", {
    dataDir,
    threshold: size.threshold,
    ...FIXED_ROUTING,
  });
  await warmEmbedded(bench, fanline);

  const PAGE = await pageOfMedianSize(fanline, readers);
  report.note(`the median page is ${Buffer.byteLength(PAGE)} bytes`);
  const [bytes, text, sql] = await Promise.all([
    startBaseline(bench, "constant", { PAGE, FORM: "bytes" }),
    startBaseline(bench, "constant", { PAGE, FORM: "string" }),
    startBaseline(bench, "join", { DATABASE: join(dataDir, "fanline.db") }),
  ]);
  await assertSamePages(fanline, sql, readers);

  const [withKey, withTokens] = [keyRequests(bench), await tokenRequests(bench, fanline)];
  const sides = await whileWarm(bench, fanline, () =>
    alternate(size.rounds, {
      "constant bytes": pageRate(bench, bytes, withKey),
      "constant string": pageRate(bench, text, withKey),
      "admin key": pageRate(bench, fanline, withKey),
      tokens: pageRate(bench, fanline, withTokens),
      join: pageRate(bench, sql, withKey),
    }),
  );
  report.measured("pages/s", sides);
  for (const ours of [sides["admin key"], sides.tokens]) {
    report.ratio(`${ours.name} / constant page, as bytes`, ours, sides["constant bytes"], { atLeast: 0.6 });
    report.ratio(`${ours.name} / constant page, as a string`, ours, sides["constant string"], {
      atLeast: 0.6,
    });
    report.ratio(`${ours.name} / join`, ours, sides.join, { atLeast: 10 });
  }
  await profileIfWanted(bench, "embedded-pages", fanline);
}
