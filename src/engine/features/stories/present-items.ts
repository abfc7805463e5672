import type { Story } from "../../../model/timeline.js";
import type { Page } from "../../../model/types.js";
import type { EncodedJson, Utf8 } from "../../../model/utf8.js";
import type { Facts } from "../../core/reads/facts.js";
import { type Extras, postBytes, present } from "../../core/reads/present.js";
import type { Reading } from "../../core/reads/reading.js";
import { pageJson, withField } from "../../page-json.js";
import { type Item, repeatedBy } from "./fold.js";

function itemJson(reading: Reading, item: Item, extras: Extras, facts: Facts): Utf8 {
  const json = postBytes(reading, item[0], extras, facts);
  if (item.length === 1) return json;
  const kind: Story["kind"] = repeatedBy(item[0]) === undefined ? "burst" : "reposts";
  const others = item.slice(1).map((post) => postBytes(reading, post, extras, facts));
  return withField(json, `"story":{"kind":"${kind}","count":${item.length},"posts":[${others.join(",")}]}`);
}

/** `extra` is more fields for the page. */
export function presentItems(
  reading: Reading,
  page: Page<Item>,
  extras: Extras,
  extra?: Utf8,
): EncodedJson | Promise<EncodedJson> {
  return present(reading, extras.authors ? page.items.flat() : [], extras, (facts, fields) =>
    pageJson(page, (item) => itemJson(reading, item, extras, facts), [fields, extra].filter(Boolean).join()),
  );
}
