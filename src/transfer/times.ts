/**
 * Reads the times that databases, spreadsheets and APIs write. `Date.parse` is no use here: it guesses at 01/02/2024,
 * and takes a time with no zone as local.
 */
import { z } from "zod";
import { refuse } from "../model/errors.js";
import { shown } from "./problems.js";

const FIX = "Write it as 2024-05-01T12:00:00Z, or in Unix seconds or milliseconds.";
const LONGEST_TIME = 64;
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

/** Which of the two comes first in a date such as 01/02/2024. */
export const DATE_ORDERS = ["day-first", "month-first"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const UNORDERED = new RegExp(
  String.raw`^(?<first>\d\d?)[-/.](?<next>\d\d?)[-/.](?<year>\d{4}|\d\d)${TIME}$`,
  "i",
);
const ZONE_NAME = /(?<=\d:\d\d(?:\.\d+)?(?: ?[AP]M)?) (?![AP]M\b|UTC|GMT)([A-Z]{2,5}|[A-Z][a-z]+\/[\w/]+)\b/;

/** By its count of digits, how many of a Unix time's are whole milliseconds. Other counts could be either unit. */
const MILLISECOND_DIGITS: Record<number, number> = { 9: 12, 10: 13, 12: 12, 13: 13, 16: 13, 19: 13 };

function unixMs(text: string): number {
  const [whole = "", fraction = ""] = text.split(".");
  const digits = MILLISECOND_DIGITS[whole.length];
  // 202405011200 is far likelier a date than a moment in 1976.
  if (digits && !/^20\d{10}$/.test(whole)) return Number(`${whole}${fraction}000`.slice(0, digits));
  return refuse(`${shown(text)} is ambiguous: it could be seconds, milliseconds or a date. ${FIX}`);
}

type Parts = Record<string, string | undefined>;

function calendarMs(parts: Parts): number | undefined {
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

/** Whether it is a date or a time of day, even one that cannot be read. A Unix time is only a number. */
export function looksLikeTime(text: string): boolean {
  if (text.length > LONGEST_TIME) return false;
  if (/^(?:\d{4}[-/.]\d\d?[-/.]\d\d?(?![.\d])|\d\d?:\d\d[\d:.]*$)/.test(text)) return true;
  if (!/\d\d/.test(text)) return false;
  const plain = text.replace(ZONE_NAME, "");
  return UNORDERED.test(plain) || FORMS.some((form) => form.test(plain));
}

/** The times that stand for none in a column that cannot be null. */
export function isNever(time: string): boolean {
  return /^(?:000[01]|9999|1970-01-01)\b/.test(time);
}

function unorderedMs(text: string, parts: Parts, order: DateOrder | undefined): number {
  const { first, next, year = "" } = parts;
  const century = year.length === 4 ? "" : year < "70" ? "20" : "19";
  const read = (order: DateOrder): number | undefined =>
    calendarMs({
      ...parts,
      year: century + year,
      ...(order === "day-first" ? { day: first, month: next } : { day: next, month: first }),
    });
  if (order) return read(order) ?? refuse(`${shown(text)} is not a time that exists, read ${order}`);
  const flags = DATE_ORDERS.filter((each) => read(each) !== undefined).map((each) => `--date-order ${each}`);
  if (flags.length === 0) refuse(`${shown(text)} is not a time that exists`);
  return refuse(
    `${shown(text)} is ambiguous: such dates put either the day or the month first. Say which with ${flags.join(" or ")}`,
  );
}

function timeMs(text: string, order: DateOrder | undefined): number {
  if (/^\d+(\.\d+)?$/.test(text)) return unixMs(text);
  for (const form of FORMS) {
    const parts = form.exec(text)?.groups;
    if (parts) return calendarMs(parts) ?? refuse(`${shown(text)} is not a time that exists`);
  }
  const unordered = UNORDERED.exec(text)?.groups;
  if (unordered) return unorderedMs(text, unordered, order);
  const zone = looksLikeTime(text) && ZONE_NAME.exec(text)?.[1];
  if (zone) {
    refuse(
      `names the zone ${shown(zone)}, and a name is ambiguous. Put its offset from UTC in its place, as +HHMM or -HHMM.`,
    );
  }
  // Words here are likely a post's text, in the wrong column.
  return refuse(`${/^[\d\s:.,+/TZE-]{1,40}$/.test(text) ? `${shown(text)} ` : ""}is not a time. ${FIX}`);
}

/** What most programs and databases write. It needs only a change of punctuation, which is far quicker than a `Date`. */
const PLAIN_UTC = /^([12]\d{3}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,3})\d*)?(?:Z| UTC|\+00(?::?00)?)?$/;
/** What `toISOString` writes. */
const CANONICAL = z.regexes.datetime({ precision: 3 });

/** Gives ISO 8601. A time with no zone is UTC, whatever this machine's zone is. */
export function readTime(text: string, order?: DateOrder): string {
  const [, day, clock, fraction = ""] = PLAIN_UTC.exec(text) ?? [];
  const iso = day ? `${day}T${clock}.${fraction.padEnd(3, "0")}Z` : "";
  return CANONICAL.test(iso) ? iso : new Date(timeMs(text, order)).toISOString();
}
