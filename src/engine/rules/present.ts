import type { AccountKey } from "../../model/change.js";
import type { Page } from "../../model/types.js";
import { type ProfileRow, reactionKey } from "../caches/row-caches.js";
import { pageJson, withField } from "../page-json.js";
import type { Shown } from "./admit.js";
import { Facts } from "./facts.js";
import type { Reading } from "./reading.js";
import { accessTo } from "./visibility.js";

export interface Extras {
  reactions: boolean;
  authors: boolean;
}

export const NO_EXTRAS: Extras = { reactions: false, authors: false };

export function extrasOf(include: readonly (keyof Extras)[] | undefined): Extras {
  return include
    ? { reactions: include.includes("reactions"), authors: include.includes("authors") }
    : NO_EXTRAS;
}

export function profileJson(
  { idJson, private: isPrivate, data }: ProfileRow,
  open: boolean,
  counts = "",
): string {
  return `{"id":${idJson}${open ? counts : ""},"private":${isPrivate}${open && data ? `,"data":${data}` : ""}}`;
}

function reactionFields({ view: { rows }, viewer }: Reading, { id }: Shown, facts: Facts): string {
  const tally = facts.get(rows.tallies, id);
  if (!viewer || !tally) return tally?.json ?? "";
  if (tally.reactions.length === 0) return `${tally.json},"viewerReactions":[]`;
  const recent = facts.get(rows.recentReactions, viewer.key);
  const own =
    recent && id < recent.floor
      ? facts.get(rows.olderReactions, reactionKey(viewer.key, id))
      : recent?.byPost.get(id);
  return `${tally.json},"viewerReactions":${own ? JSON.stringify(own.map(({ kind }) => kind).sort()) : "[]"}`;
}

export function postJson(reading: Reading, post: Shown, extras: Extras, facts: Facts): string {
  const json = extras.reactions ? withField(post.json, reactionFields(reading, post, facts)) : post.json;
  return post.original
    ? withField(json, `"original":${postJson(reading, post.original, extras, facts)}`)
    : json;
}

export function authorsField(reading: Reading, posts: readonly Shown[], facts: Facts): string {
  const authors = new Set<AccountKey>();
  for (const { author, original } of posts) authors.add(author).add(original?.author ?? author);
  let fields = "";
  for (const key of authors) {
    const profile = facts.get(reading.view.rows.profiles, key);
    const access = profile && accessTo(reading, key, profile.private);
    if (!profile || access === "hidden") continue;
    fields += `${fields && ","}${profile.idJson}:${profileJson(profile, access === "open")}`;
  }
  return `"authors":{${fields}}`;
}

export function presentPosts(reading: Reading, page: Page<Shown>, extras: Extras): string | Promise<string> {
  return Facts.gather((facts) => {
    const json = pageJson(page, (post) => postJson(reading, post, extras, facts));
    return extras.authors ? withField(json, authorsField(reading, page.items, facts)) : json;
  });
}
