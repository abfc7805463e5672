const WHOLE = new Intl.NumberFormat("en");
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const SMALL = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

export const whole = (value: number): string => WHOLE.format(value);
export const short = (value: number): string => (value < 10 ? SMALL : SHORT).format(value);
export const percent = (value: number): string => `${short(value)}%`;
export const duration = (ms: number): string => (ms < 1_000 ? `${short(ms)} ms` : `${short(ms / 1_000)} s`);

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The time alone for today, and with its date otherwise. */
export function moment(time: string | number): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE).format(date);
}
