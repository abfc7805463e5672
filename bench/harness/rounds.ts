/** One round of one side: its figure, and whatever helps to explain it. */
export interface Sample {
  value: number;
  details?: Record<string, number>;
}

export interface Series {
  name: string;
  samples: Sample[];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}

/** Runs each side once a round, in an order that reverses, so that drift favours none. Round 0 is not counted. */
export async function alternate<Name extends string>(
  rounds: number,
  sides: Record<Name, (round: number) => Promise<Sample>>,
): Promise<Record<Name, Series>> {
  const all = (Object.keys(sides) as Name[]).map((name) => ({ name, samples: [] as Sample[] }));
  for (let round = 0; round <= rounds; round++) {
    for (const { name, samples } of round % 2 === 0 ? all : all.toReversed()) {
      const sample = await sides[name](round);
      if (round > 0) samples.push(sample);
    }
  }
  return Object.fromEntries(all.map((series) => [series.name, series])) as Record<string, Series>;
}
