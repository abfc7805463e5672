import type { Sample } from "./rounds.js";

export interface CpuUser {
  cpuMicros(): number | Promise<number>;
}

export const thisProcess: CpuUser = {
  cpuMicros() {
    const { user, system } = process.cpuUsage();
    return user + system;
  },
};

/**
 * How many things `work` does a second, and for each process the CPU time that one takes and the share of a core
 * that it used. Whichever is near 100% is the bottleneck.
 */
export async function meter(users: Record<string, CpuUser>, work: () => Promise<number>): Promise<Sample> {
  const read = (): Promise<number[]> => Promise.all(Object.values(users).map((user) => user.cpuMicros()));
  const before = await read();
  const startMs = performance.now();
  const count = await work();
  const micros = (performance.now() - startMs) * 1_000;
  const after = await read();
  const details: Record<string, number> = {};
  for (const [at, name] of Object.keys(users).entries()) {
    const used = (after[at] as number) - (before[at] as number);
    details[` µs ${name}`] = used / count;
    details[`% ${name}`] = (100 * used) / micros;
  }
  return { value: (count * 1e6) / micros, details };
}
