import type { Story } from "../../model/timeline.js";
import type { Page } from "../../model/types.js";
import { pageJson, withField } from "../page-json.js";
import { Facts } from "../rules/facts.js";
import { authorsField, type Extras, postJson } from "../rules/present.js";
import type { Reading } from "../rules/reading.js";
import { type Item, repeatedBy } from "./fold.js";

function itemJson(reading: Reading, item: Item, extras: Extras, facts: Facts): string {
  const json = postJson(reading, item[0], extras, facts);
  if (item.length === 1) return json;
  const kind: Story["kind"] = repeatedBy(item[0]) === undefined ? "burst" : "reposts";
  const others = item.slice(1).map((post) => postJson(reading, post, extras, facts));
  return withField(json, `"story":{"kind":"${kind}","count":${item.length},"posts":[${others.join(",")}]}`);
}

export function presentItems(reading: Reading, page: Page<Item>, extras: Extras): string | Promise<string> {
  return Facts.gather((facts) => {
    const json = pageJson(page, (item) => itemJson(reading, item, extras, facts));
    return extras.authors ? withField(json, authorsField(reading, page.items.flat(), facts)) : json;
  });
}
