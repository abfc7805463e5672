import { LIMITS } from "../model/limits.js";
import type { Page } from "../model/types.js";
import type { EncodedJson } from "../model/utf8.js";

/** Posts are weighed as a page is filled, but what `include` adds is known only at the end. Gives a `limit` to try next. */
export function shorterLimit({ items }: Page<unknown>, { bytes }: EncodedJson): number | undefined {
  return bytes.length > LIMITS.pageBytes && items.length > 1 ? items.length >> 1 : undefined;
}

/** Cursors need no escaping and posts are kept serialized, so a page is a join of strings. */
export function pageJson<Item>(
  { items, next, newer, more }: Page<Item>,
  jsonOf: (item: Item) => string,
  fields?: string,
): string {
  let json = '{"items":[';
  for (let at = 0; at < items.length; at++)
    json += at === 0 ? jsonOf(items[0] as Item) : `,${jsonOf(items[at] as Item)}`;
  json += `],"next":${next === null ? "null" : `"${next}"`},"newer":"${newer}"`;
  if (more !== undefined) json += `,"more":${more}`;
  return fields ? `${json},${fields}}` : `${json}}`;
}

/** Adds serialized fields to a serialized object that has some already. */
export function withField(json: string, fields: string): string {
  return `${json.slice(0, -1)},${fields}}`;
}
