import type { AccountKey } from "../../../model/change.js";
import type { Activity, Counts, HeavyAuthor } from "../../../model/status.js";
import type { Store } from "../../../ports/store.js";
import { newCounters } from "../../core/counters.js";
import type { View } from "../../core/log/view.js";
import { deliveryIn } from "../../delivery/inboxes/state.js";
import { decide, type Policy } from "../../delivery/routing/policy.js";
import { heavierFirst } from "../../delivery/routing/router.js";
import { HEAVIEST, type Report } from "./reporter.js";
import { byKind, sumLatencies } from "./requests.js";

function addInto<Name extends string>(sums: Partial<Record<Name, number>>, more: typeof sums): void {
  for (const name in more) sums[name] = (sums[name] ?? 0) + (more[name] ?? 0);
}

export function totalOf(parts: readonly Activity[]): Activity {
  const counts: Counts = newCounters();
  for (const { routed, latency: _, ...plain } of parts) {
    addInto<keyof typeof plain>(counts, plain);
    addInto(counts.routed, routed);
  }
  return { ...counts, latency: byKind((kind) => sumLatencies(parts.map(({ latency }) => latency[kind]))) };
}

/** That of the most hard-pressed process that fans out, among those that have seen the latest stored threshold. */
export function policyInForce(own: Report, reports: readonly Report[]): Policy {
  const [{ policy } = own] = reports
    .filter(({ process, override }) => process.fansOut && override === own.override)
    .sort((a, b) => a.policy.effectiveThreshold - b.policy.effectiveThreshold);
  return { ...policy, breakEvenRate: policy.breakEvenRate ?? Infinity };
}

/** A process knows only the posts since it started, so the highest rate that any has seen is the truest. */
export async function heaviestAuthors(
  store: Store,
  view: View,
  reports: readonly Report[],
  policy: Policy,
): Promise<HeavyAuthor[]> {
  const rates = new Map<AccountKey, number>();
  for (const { key, postsPerMinute } of reports.flatMap(({ heaviest }) => heaviest))
    rates.set(key, Math.max(rates.get(key) ?? 0, postsPerMinute));
  const rows = rates.size > 0 ? await store.accounts.byKey([...rates.keys()]) : [];
  return rows
    .filter(({ erased }) => !erased)
    .map(({ key, name, followers, pin }) => {
      const postsPerMinute = rates.get(key) as number;
      const load = {
        followers,
        postsPerMinute,
        pin: pin ?? undefined,
        pulled: deliveryIn(view).tail.pulled.isOpen(key),
      };
      return {
        account: name,
        followers,
        postsPerMinute: Number(postsPerMinute.toFixed(2)),
        ...decide(policy, load),
      };
    })
    .sort(heavierFirst)
    .slice(0, HEAVIEST);
}
