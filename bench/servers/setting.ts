export function setting(name: string): string {
  const value = process.env[`BENCH_${name}`];
  if (value === undefined) throw new Error(`BENCH_${name} is not set. Start this through npm run bench.`);
  return value;
}
