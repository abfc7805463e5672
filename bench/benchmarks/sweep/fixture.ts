import type { TransferRecord } from "../../../src/model/records.js";
import { Workload } from "../../../src/workload/workload.js";
import type { Bench } from "../../harness/bench.js";
import type { Dataset } from "../../harness/datasets.js";

const FOLLOWS_EACH = 10;
const POSTS_EACH = 2;
/** Below the huge account at either size, so that its posts take the same route. */
const THRESHOLD = 100;

/** It has a follower, a follow, a post, a mute, a block and a request for each account of the community. */
export const HUGE = "huge";
/** It has as many replies and as many reactions. */
export const THREAD = { author: HUGE, externalId: "thread" };
/** As large as `HUGE` in followers and posts, and there to be erased. */
export const DOOMED = "doomed";

export function sweptDataset({ workload }: Bench, accounts: number): Dataset {
  function* more(): Generator<TransferRecord> {
    const startMs = Date.now() - 3_600_000;
    yield { kind: "post", ...THREAD, text: "Thread", createdAt: new Date(startMs) };
    for (let at = 0; at < accounts; at++) {
      const [account, createdAt] = [`user${at}`, new Date(startMs + 1 + at)];
      for (const owner of [HUGE, DOOMED]) {
        yield { kind: "follow", follower: account, followee: owner };
        yield { kind: "post", author: owner, text: `Post ${at}`, createdAt };
      }
      yield { kind: "follow", follower: HUGE, followee: account };
      yield { kind: "post", author: account, text: "Reply", replyTo: THREAD, createdAt };
      yield { kind: "reaction", post: THREAD, reaction: "like", account };
      yield { kind: "mute", account: HUGE, target: `muted${at}` };
      yield { kind: "block", account: HUGE, target: `blocked${at}` };
      yield { kind: "request", follower: `asker${at}`, followee: HUGE };
    }
  }
  return {
    name: `swept${accounts}`,
    workload: new Workload({ ...workload.options, accounts, followsEach: FOLLOWS_EACH }),
    oldPosts: accounts * POSTS_EACH,
    threshold: THRESHOLD,
    more,
  };
}
