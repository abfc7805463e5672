import type { Story, TimelineItem } from "../../../model/timeline.js";
import { type Utf8, withField } from "../../../model/utf8.js";
import type { Facts } from "../../core/reads/facts.js";
import { type Include, postBytes } from "../../core/reads/present.js";
import type { Reading } from "../../core/reads/reading.js";
import { type Item, repeatedBy } from "./fold.js";

export function itemBytes(
  reading: Reading,
  item: Item,
  includes: readonly Include[],
  facts: Facts,
): Utf8<TimelineItem> {
  const json = postBytes(reading, item[0], includes, facts);
  if (item.length === 1) return json;
  const kind: Story["kind"] = repeatedBy(item[0]) === undefined ? "burst" : "reposts";
  const others = item.slice(1).map((post) => postBytes(reading, post, includes, facts));
  return withField(
    json,
    `"story":{"kind":"${kind}","count":${item.length},"posts":[${others.join(",")}]}` as Utf8,
  );
}
