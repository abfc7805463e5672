import type { Page } from "../model/types.js";

/** A page whose items are already serialized. */
export type Slice<Item extends { json: string }> = Page<Item>;

/** Cursors need no escaping, so a page is a join of strings. */
export function pageJson({ items, next, newer, more }: Slice<{ json: string }>): string {
  let json = '{"items":[';
  for (let at = 0; at < items.length; at++) json += at === 0 ? items[at]?.json : `,${items[at]?.json}`;
  json += `],"next":${next === null ? "null" : `"${next}"`},"newer":"${newer}"`;
  return more === undefined ? `${json}}` : `${json},"more":${more}}`;
}
