import { fail, ok } from "node:assert";
import type { LiveEvent } from "../../../src/client/index.js";
import { isRightPost } from "../../support/audit.js";
import { contentAt, type Entry } from "../../support/oracle/state.js";
import { waitUntil } from "../../support/servers/process.js";
import type { Community } from "./community.js";
import { instantsSince } from "./notifications.js";

/** An event, and the oracle's instant when it came. The write after that instant may already have been under way. */
type Heard = [event: LiveEvent, instant: number];

function check({ oracle, gateway }: Community, account: string, heard: Heard[], since: number): void {
  const list = { kind: "timeline", account } as const;
  const arrived = new Set<Entry>();
  const lastText = new Map<Entry, string | undefined>();
  let [order, resets] = [0, 0];
  for (const [event, instant] of heard) {
    if (event.type === "ready") continue;
    const wrong = (why: string): never =>
      fail(`${why}: ${JSON.stringify(event)} on the stream of ${account}`);
    if (event.type === "reset") {
      // Only the erasure of an account that it followed calls for one, and no fault does. A stream that was away
      // for the purge gets that erasure's reset again.
      const erased = [...oracle.state.peek(account).links.follow.keys()].filter(({ erased }) =>
        erased.at(instant + 1),
      );
      const all = heard.flatMap(([{ type, cursor }, at]) =>
        type === "reset" || type === "ready" ? `${type} ${cursor} at ${at}` : [],
      );
      if (++resets > 2 * erased.length)
        wrong(`Too many resets for ${erased.length} erasures (${all.join(", ")})`);
      continue;
    }
    gateway.count(`live event: ${event.type}`, 0);
    const entry =
      ("post" in event ? oracle.identify(event.post) : oracle.state.find(event.id)) ?? wrong("Unknown");
    const instants = instantsSince(oracle, since).filter((at) => at <= instant + 1);
    if (event.type === "delete") {
      if (oracle.visible(event.id, undefined, instant + 1)) wrong("Not deleted");
      continue;
    }
    const shownAt = instants.filter((at) => oracle.isIn(list, entry, at));
    if (!isRightPost(oracle, event.post, entry, { viewer: account, shownAt, talliedAt: undefined }))
      wrong("Does not belong");
    lastText.set(entry, event.post.text);
    if (event.type === "edit") continue;
    if (entry.order <= order || entry.born <= since) wrong("Repeated, or out of order");
    order = entry.order;
    arrived.add(entry);
  }
  // A stream that lags applies later rules, so it owes only the posts that have been in the timeline ever since.
  for (const entry of oracle.candidates(list, [oracle.state.instant])) {
    if (entry.imported || entry.born <= since) continue;
    if (!instantsSince(oracle, entry.born).every((at) => oracle.isIn(list, entry, at))) continue;
    ok(arrived.has(entry), `The stream of ${account} skipped ${entry.id}`);
    ok(
      lastText.get(entry) === contentAt(entry)?.text,
      `The stream of ${account} skipped an edit of ${entry.id}`,
    );
  }
}

/** Holds a stream open, from a page's cursor, while the work is done, and then checks all that it sent. */
export async function watching(
  community: Community,
  account: string,
  work: () => Promise<void>,
): Promise<void> {
  const { gateway, oracle, script, reader } = community;
  const since = oracle.state.instant;
  const cursor = (await reader.timeline(0, account))()?.newer.cursor;
  const client = gateway.roaming(script.below(2), await community.tokenOf(account));
  const [heard, ending] = [[] as Heard[], new AbortController()];
  let broken: unknown;
  const listening = gateway
    .persist(async () => {
      for await (const event of client.live(account, { cursor, signal: ending.signal })) {
        heard.push([event, oracle.state.instant]);
      }
    })
    .catch((error) => {
      broken = error;
    });
  try {
    await work();
    const last = script.post(account);
    await community.write(0, [last]);
    const isLast = ([event]: Heard) => event.type === "post" && event.post.text === last.text;
    await waitUntil(`the stream of ${account} to catch up`, () => broken || heard.some(isLast));
  } finally {
    ending.abort();
    await listening;
  }
  if (broken) throw broken;
  check(community, account, heard, since);
}
