import { z } from "zod";
import { refuse, shown } from "./problems.js";

const FIX = "Write it as 2024-05-01T12:00:00Z, or in Unix seconds or milliseconds.";
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const CLOCK = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?(?:\s?(?<half>[ap]m))?`;
const ZONE = String.raw`(?:\s?(?:z|utc|gmt))?(?:\s?(?<sign>[+-])(?<zoneHour>[01]\d)(?::?(?<zoneMinute>[0-5]\d))?)?(?: utc)?`;
const TIME = String.raw`(?:(?:t|,?\s+)${CLOCK}${ZONE})?`;
const WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";
const [YEAR, DAY, MONTH] = [
  String.raw`(?<year>\d{4})`,
  String.raw`(?<day>\d\d?)`,
  String.raw`(?<month>[a-z]{3})[a-z]*\.?`,
];

/** Only forms in which the day cannot be taken for the month. */
const FORMS = [
  String.raw`${YEAR}[-/.](?<month>\d\d?)[-/.]${DAY}${TIME}`,
  `${WEEKDAY}${DAY}[ -]${MONTH}[ -]${YEAR}${TIME}`,
  `${WEEKDAY}${MONTH} ${DAY},? ${YEAR}${TIME}`,
  `${WEEKDAY}${MONTH} +${DAY}${TIME} ${YEAR}`,
].map((form) => new RegExp(`^${form}$`, "i"));

/** By its count of digits, how many of a Unix time's are whole milliseconds. Other counts could be either unit. */
const MILLISECOND_DIGITS: Record<number, number> = { 9: 12, 10: 13, 12: 12, 13: 13, 16: 13, 19: 13 };

function unixMs(text: string): number {
  const [whole = "", fraction = ""] = text.split(".");
  const digits = MILLISECOND_DIGITS[whole.length];
  // 202405011200 is far likelier a date than a moment in 1976.
  if (digits && !/^20\d{10}$/.test(whole)) return Number(`${whole}${fraction}000`.slice(0, digits));
  return refuse(`${shown(text)} is ambiguous: it could be seconds, milliseconds or a date. ${FIX}`);
}

function calendarMs(parts: Record<string, string | undefined>): number | undefined {
  const { year, month = "", day, hour = 0, minute = 0, second = 0, fraction = "", half } = parts;
  const monthIndex = (Number(month) || MONTHS.indexOf(month.toLowerCase()) + 1) - 1;
  const hours = half ? (+hour % 12) + (half.toLowerCase() === "pm" ? 12 : 0) : +hour;
  const date = new Date(Date.UTC(Number(year), monthIndex, Number(day)));
  const exists = date.getUTCMonth() === monthIndex && date.getUTCFullYear() === Number(year);
  if (!exists || +hour > (half ? 12 : 23) || +minute > 59 || +second > 59) return undefined;
  const { sign = "+", zoneHour = 0, zoneMinute = 0 } = parts;
  const minutes = hours * 60 + +minute - (sign === "-" ? -1 : 1) * (+zoneHour * 60 + +zoneMinute);
  return date.getTime() + (minutes * 60 + +second) * 1000 + Number(`${fraction}000`.slice(0, 3));
}

function timeMs(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return unixMs(text);
  for (const form of FORMS) {
    const parts = form.exec(text)?.groups;
    if (parts) return calendarMs(parts) ?? refuse(`${shown(text)} is not a time that exists`);
  }
  if (/^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b/.test(text)) {
    refuse(
      `${shown(text.slice(0, 10))} is ambiguous: such dates put either the day or the month first. ${FIX}`,
    );
  }
  // Words here are likely a post's text, in the wrong column.
  return refuse(`${/^[\d\s:.,+/TZE-]{1,40}$/.test(text) ? `${shown(text)} ` : ""}is not a time. ${FIX}`);
}

/** What `toISOString` writes, and so what most programs do. */
const CANONICAL = z.regexes.datetime({ precision: 3 });

/** Gives ISO 8601. A time with no zone is UTC, whatever this machine's zone is. */
export function readTime(text: string): string {
  return CANONICAL.test(text) ? text : new Date(timeMs(text)).toISOString();
}
