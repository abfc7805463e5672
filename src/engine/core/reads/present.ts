import type { AccountKey } from "../../../model/change.js";
import type { Page } from "../../../model/types.js";
import { EncodedJson, fromUtf8, toUtf8, type Utf8 } from "../../../model/utf8.js";
import { unreadBytes } from "../../../ports/rows.js";
import { tallyShown } from "../../features/reactions/reaction-words.js";
import { pageJson, withField } from "../../page-json.js";
import { reactionKey } from "../caches/account-caches.js";
import type { Shown } from "../rules/admit.js";
import { VISITOR } from "../rules/viewer.js";
import { accessTo } from "../rules/visibility.js";
import type { Facts } from "./facts.js";
import { type Reading, StaleReading } from "./reading.js";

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

function reactionFields(reading: Reading, post: Shown, facts: Facts): Utf8 {
  const { viewer } = reading;
  const { rows } = reading.view;
  const { id } = post;
  const tally = facts.get(rows.tallies, id);
  if (!viewer || !tally) return tally?.json ?? "";
  const counts = tallyShown(reading, viewer, post.author, tally, facts);
  if (viewer.key === VISITOR) return counts;
  if (tally.reactions.length === 0) return `${counts},"viewerReactions":[]`;
  const recent = facts.get(rows.recentReactions, viewer.key);
  const own =
    recent && id < recent.floor
      ? facts.get(rows.olderReactions, reactionKey(viewer.key, id))
      : recent?.byPost.get(id);
  return `${counts},"viewerReactions":${own ? toUtf8(JSON.stringify(own.map(({ kind }) => kind).sort())) : "[]"}`;
}

/** A large body is loaded only now that the post is to be shown. If it has been deleted since, the read starts over. */
function bodyOf({ view }: Reading, { id, json }: Shown, facts: Facts): Utf8 {
  if (!unreadBytes(json)) return json;
  const whole = facts.get(view.rows.wholePosts, id);
  if (whole?.json === null) throw new StaleReading();
  return whole?.json ?? "{}";
}

export function postBytes(reading: Reading, post: Shown, extras: Extras, facts: Facts): Utf8 {
  const body = bodyOf(reading, post, facts);
  const json = extras.reactions ? withField(body, reactionFields(reading, post, facts)) : body;
  return post.original
    ? withField(json, `"original":${postBytes(reading, post.original, extras, facts)}`)
    : json;
}

/** As text, for whatever is not a page. */
export function postJson(reading: Reading, post: Shown, extras: Extras, facts: Facts): string {
  return fromUtf8(postBytes(reading, post, extras, facts));
}

function authorsField(reading: Reading, posts: readonly Shown[], facts: Facts): Utf8 {
  const authors = new Set<AccountKey>();
  for (const { author, original } of posts) {
    authors.add(author);
    if (original) authors.add(original.author);
  }
  let fields = "";
  for (const key of authors) {
    const profile = facts.get(reading.view.rows.profiles, key);
    const access = profile && accessTo(reading, key, profile.private);
    if (profile && access && access !== "hidden") fields += fields ? `,${profile[access]}` : profile[access];
  }
  return `"authors":{${fields}}`;
}

/** Finishes an answer that shows these posts. `body` is given the fields that are to end it, if there are any. */
export function present(
  reading: Reading,
  posts: readonly Shown[],
  extras: Extras,
  body: (facts: Facts, fields: Utf8 | undefined) => Utf8,
): EncodedJson | Promise<EncodedJson> {
  return reading.gather(
    (facts) => new EncodedJson(body(facts, extras.authors ? authorsField(reading, posts, facts) : undefined)),
  );
}

export function presentPosts(
  reading: Reading,
  page: Page<Shown>,
  extras: Extras,
): EncodedJson | Promise<EncodedJson> {
  return present(reading, page.items, extras, (facts, fields) =>
    pageJson(page, (post) => postBytes(reading, post, extras, facts), fields),
  );
}

export function presentPost(
  reading: Reading,
  post: Shown,
  extras: Extras,
): EncodedJson | Promise<EncodedJson> {
  return present(reading, [post], extras, (facts, fields) => {
    const json = postBytes(reading, post, extras, facts);
    return fields ? withField(json, fields) : json;
  });
}
