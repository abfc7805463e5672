import { constants, cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Engine } from "../engine/engine.js";
import { openEngine } from "../library/open-engine.js";
import { SILENT } from "../ports/logger.js";
import type { MemorySettings } from "../settings/budgets.js";
import type { SettingOptions, Settings } from "../settings/definitions.js";
import { resolveSettings } from "../settings/resolve.js";
import { candidatesFor, FIXED_ROUTING, suitedThresholds } from "./candidates.js";
import { Community, type OwnGraph } from "./community.js";
import type { SimulationOptions } from "./options.js";
import { type Recommendation, recommend } from "./recommend.js";
import { sum } from "./statistics.js";
import { type Result, Trial } from "./trial.js";

/** Not timed: they compile the hot paths and fill the caches. */
const WARM_UP_ROUNDS = 2;
const COMPARED_READERS = 200;

/** The only settings that a simulation takes. None of them can lead to a real database. */
type Tuning = Pick<Settings, "threshold" | "inboxSize"> & MemorySettings;

export interface Simulation {
  graph: { accounts: number; follows: number; mostFollowers: number; readers: number };
  traffic: Pick<SimulationOptions, "readsPerPost" | "requests" | "rounds" | "seed">;
  results: Result[];
  recommendation: Recommendation;
}

function openScratch(tuning: Tuning, options: SettingOptions): Promise<Engine> {
  const { inboxSize, cacheMemory, inboxMemory, postCacheMemory } = tuning;
  const settings = resolveSettings({ ...FIXED_ROUTING, ...options }, {});
  return openEngine({ ...settings, inboxSize, cacheMemory, inboxMemory, postCacheMemory }, SILENT);
}

/** The candidates take turns, in an order that reverses, so that a change in the machine's load favours none. */
async function race(trials: Trial[], community: Community, rounds: number): Promise<Result[]> {
  for (const trial of trials) await trial.read(community.readers);
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    if (round === WARM_UP_ROUNDS) for (const trial of trials) trial.forgetTimings();
    const steps = community.traffic(round);
    for (const trial of round % 2 === 0 ? trials : trials.toReversed()) await trial.play(steps);
  }
  const pages = new Set<string>();
  for (const trial of trials) pages.add(await trial.read(community.readers.slice(0, COMPARED_READERS)));
  if (pages.size > 1) throw new Error("The strategies gave different pages, which is a bug in Fanline");
  const results: Result[] = [];
  for (const trial of trials) results.push(await trial.finish());
  return results;
}

/** Runs the same requests through one embedded engine for each candidate, in a folder that is then removed. */
export async function simulate(
  options: SimulationOptions,
  tuning: Tuning,
  own?: OwnGraph,
  signal?: AbortSignal,
): Promise<Simulation> {
  const folder = await mkdtemp(join(tmpdir(), "fanline-simulate-"));
  const trials: Trial[] = [];
  try {
    const original = join(folder, "original");
    const loader = await openScratch(tuning, { dataDir: original });
    const community = await Community.load(loader, options, own, signal).finally(() => loader.close());
    const { followers, readers } = community;

    const pulledNow = followers.filter((count) => count > tuning.threshold).length;
    const thresholds = options.thresholds ?? suitedThresholds(followers);
    for (const candidate of candidatesFor(
      followers,
      pulledNow ? [...thresholds, tuning.threshold] : thresholds,
    )) {
      const dataDir = join(folder, String(trials.length));
      await cp(original, dataDir, { recursive: true, mode: constants.COPYFILE_FICLONE });
      const { strategy, threshold } = candidate;
      trials.push(new Trial(candidate, await openScratch(tuning, { dataDir, strategy, threshold }), signal));
    }

    const { readsPerPost, requests, rounds, seed } = options;
    const results = await race(trials, community, rounds);
    return {
      graph: {
        accounts: followers.length,
        follows: sum(followers),
        mostFollowers: followers[0] as number,
        readers: readers.length,
      },
      traffic: { readsPerPost, requests, rounds, seed },
      results,
      recommendation: recommend(results, tuning.threshold, pulledNow),
    };
  } finally {
    await Promise.allSettled(trials.map((trial) => trial.close()));
    await rm(folder, { recursive: true, force: true });
  }
}
