import { Command } from "ioredis";
import type { AccountKey } from "../../model/change.js";

const SLOTS = 16_384;
/** Few enough that a batch of followers makes few calls, and divisible by most numbers of shards. */
const GROUP_COUNT = 60;

/** The readers that share a hash tag, and so a Cluster slot. */
export interface SlotGroup {
  tag: string;
  slot: number;
}

/** Each group's slot is near the middle of its own equal share of the slots, so that shards get equal shares. */
export const GROUPS: readonly SlotGroup[] = spreadGroups();

export function groupOf(reader: AccountKey): number {
  return reader % GROUP_COUNT;
}

export function keyNamer(database: string): (reader: AccountKey) => string {
  const prefixes = GROUPS.map(({ tag }) => `fanline:${database}:{${tag}}`);
  return (reader) => (prefixes[groupOf(reader)] as string) + reader;
}

export function marksKey(database: string, group: number): string {
  return `fanline:${database}:{${GROUPS[group]?.tag}}marks`;
}

function spreadGroups(): SlotGroup[] {
  const groups: SlotGroup[] = [];
  for (let candidate = 0, found = 0; found < GROUP_COUNT; candidate++) {
    const tag = candidate.toString(36);
    const slot = new Command("get", [tag]).getSlot() as number;
    const share = (slot * GROUP_COUNT) / SLOTS;
    const group = Math.floor(share);
    if (groups[group] || Math.abs(share - group - 0.5) > 0.4) continue;
    groups[group] = { tag, slot };
    found++;
  }
  return groups;
}
