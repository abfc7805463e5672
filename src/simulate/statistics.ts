export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** By nearest rank. */
export function percentile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.ceil(share * values.length) - 1] ?? 0;
}

/** How far a mean may be from the truth, at about 95% confidence. The factor is near Student's t for 3 or more values. */
export function marginOfMean(values: readonly number[]): number {
  const centre = mean(values);
  const freedom = values.length - 1;
  const variance = sum(values.map((value) => (value - centre) ** 2)) / freedom;
  return (1.96 + 2.4 / freedom + 4.5 / freedom ** 2) * Math.sqrt(variance / values.length);
}
