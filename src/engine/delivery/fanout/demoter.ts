import type { AccountKey, Settlement } from "../../../model/change.js";
import { countBelow } from "../../../model/id-window.js";
import type { Share } from "../../../ports/coordination.js";
import { sourceOf } from "../../../ports/rows.js";
import type { Background } from "../../core/background.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import type { View } from "../../core/log/view.js";
import { type DeliveryState, deliveryIn } from "../inboxes/state.js";
import { Courier } from "./courier.js";
import type { FanoutParts } from "./deliver.js";

const DEMOTE_EVERY_MS = 1_000;

const SOURCES_PER_PASS = 200;
/** About a first page. Older ones stay pulled, where only deep pages meet them. */
const FILLED_POSTS = 20;

/**
 * Finds pulled sources that the policy would now push, and pushes their last posts, so that readers can stop
 * merging them. It goes round them all a few at a time, so it needs no event for whatever changed its mind.
 */
export async function demoteSome(
  { store, router, counters }: FanoutParts,
  view: View,
  { tail, inboxes }: DeliveryState,
  share: Share,
  signal: AbortSignal,
): Promise<Settlement | undefined> {
  const { position } = view;
  const mine = (source: AccountKey): boolean => source % share.of === share.index;
  const policy = router.policy(view.threshold);
  if (policy.effectiveThreshold < policy.threshold || !inboxes) return undefined;
  const pass = inboxes.pass();
  const courier = new Courier(counters, pass, signal);
  const demoted: NonNullable<Settlement["demoted"]> = [];
  for (const account of await store.accounts.byKey(tail.pulled.nextOpen(SOURCES_PER_PASS, mine))) {
    const { key, followers } = account;
    const pulled = tail.pulled.since(key, -1);
    if (!pulled || router.decide(policy, sourceOf(account), true).route === "pull") continue;
    const { head, low } = pulled;
    const newest = await store.posts.newest(Uint32Array.of(key), head + 1n, FILLED_POSTS);
    await courier.sendFrom(view, key, followers, [
      ...newest.ids.subarray(countBelow(newest, low), newest.size),
    ]);
    const rest = newest.floor <= low ? null : String(newest.floor - 1n);
    demoted.push([[key, String(head), position, String(low)], rest]);
  }
  if (demoted.length === 0) return undefined;
  await courier.finish();
  const seal = await pass.seal();
  counters.demotions += demoted.length;
  return { positions: [], pulled: [], demoted, seal };
}

export function startDemoting(
  parts: FanoutParts,
  log: LogFollower,
  background: Background,
  crew: { share: Share },
  settle: (state: DeliveryState, settlement: Settlement) => unknown,
): void {
  async function step(): Promise<false> {
    const state = deliveryIn(log.view);
    const settlement = await demoteSome(parts, log.view, state, crew.share, background.signal);
    if (settlement) await settle(state, settlement);
    return false;
  }
  background.run({ name: "demoting", restMs: DEMOTE_EVERY_MS, step });
}
