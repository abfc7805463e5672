// Who may see what, by walking up each thread. Every reason that applies is given; with none, the answer is yes.
import { type Account, contentAt, type Entry, NOW } from "./state.js";
import { compact, type Post } from "./types.js";

/** What a repost or a quote repeats, then what that repeats, and so on. */
export function originalsOf({ parent }: Entry): Entry[] {
  return parent && parent.as !== "reply" ? [parent.entry, ...originalsOf(parent.entry)] : [];
}

function whyNotAddressed(viewer: Account, entry: Entry, instant: number): string[] {
  const { author, feeds, visibility, parent } = entry;
  const reasons: string[] = [];
  if (viewer.blocks(author, instant)) reasons.push("blocked");
  if (visibility === "feeds") {
    if (viewer !== author && !feeds.some((feed) => viewer.follows(feed, instant))) reasons.push("feeds_only");
  } else if (!viewer.follows(author, instant)) {
    if (visibility === "followers") reasons.push("followers_only");
    if (author.private.at(instant)) reasons.push("private_author");
  }
  if (parent && whyNotAddressed(viewer, parent.entry, instant).length > 0) reasons.push("parent_hidden");
  return reasons;
}

/** With no viewer, the application itself is asking. */
export function whyHidden(viewer: Account | undefined, entry: Entry, instant = NOW): string[] {
  if (!contentAt(entry, instant))
    return entry.author.erased.at(instant) ? ["erased", "deleted"] : ["deleted"];
  const reasons = viewer ? whyNotAddressed(viewer, entry, instant) : [];
  if (originalsOf(entry).some((original) => !contentAt(original, instant))) reasons.push("original_gone");
  return reasons;
}

export function whyNotInTimeline(reader: Account, entry: Entry, instant = NOW): string[] {
  const { author, feeds, parent } = entry;
  const isMuted = (account: Account): boolean => reader.has("mute", account, instant);
  const reasons = whyHidden(reader, entry, instant);
  const carriers = [author, ...feeds].filter((carrier) => reader.follows(carrier, instant));
  if (carriers.length === 0) reasons.push("not_followed");
  else if (carriers.every(isMuted)) reasons.push("muted");
  if ([entry, ...originalsOf(entry)].some((said) => isMuted(said.author))) reasons.push("muted");
  if (parent?.as === "reply" && !reader.follows(parent.entry.author, instant))
    reasons.push("reply_to_stranger");
  return reasons;
}

export function accessTo(viewer: Account | undefined, account: Account, instant = NOW) {
  if (account.erased.at(instant) || viewer?.blocks(account, instant)) return "hidden";
  return viewer && account.private.at(instant) && !viewer.follows(account, instant) ? "closed" : "open";
}

/** The post's own fields, as they are once every erasure so far is purged. */
export function fieldsOf(entry: Entry, instant = NOW): Post | undefined {
  const post = contentAt(entry, instant);
  if (!post) return undefined;
  const { id, parent } = entry;
  const pointer = parent && { [parent.as === "reply" ? "replyTo" : "repostOf"]: parent.entry.id };
  return withoutErased({ ...post, id, ...pointer }, entry);
}

export function withoutErased(post: Post, entry: Entry): Post {
  const living = (field: "feeds" | "notify") => {
    const names = post[field]?.filter(
      (name) => !entry[field].some((named) => named.name === name && named.erased.at()),
    );
    return names?.length ? names : undefined;
  };
  return compact({ ...post, feeds: living("feeds"), notify: living("notify") });
}

export function originalOf(entry: Entry): Entry | undefined {
  return originalsOf(entry)[0];
}

export function present(entry: Entry): Post | undefined {
  const [post, original] = [fieldsOf(entry), originalOf(entry)];
  return post && compact({ ...post, original: original && fieldsOf(original) });
}

/** The latest first. */
export function reactionsTo(entry: Entry, instant = NOW): { account: Account; kind: string }[] {
  return [...entry.reactions]
    .flatMap(([account, kinds]) =>
      [...kinds].map(([kind, mark]) => ({ account, kind, since: mark.at(instant) ?? 0 })),
    )
    .filter(({ account, since }) => since > 0 && !account.erased.at(instant))
    .sort((a, b) => b.since - a.since);
}

/** What `include: ["reactions"]` adds. The counts are totals, the same for every viewer. */
export function talliesOf(viewer: Account | undefined, entry: Entry, instant = NOW) {
  const given = reactionsTo(entry, instant);
  const reactions: Record<string, number> = {};
  for (const { kind } of given) reactions[kind] = (reactions[kind] ?? 0) + 1;
  const children = entry.children.filter((child) => contentAt(child, instant));
  const replyCount = children.filter(({ parent }) => parent?.as === "reply").length;
  const own = given.filter(({ account }) => account === viewer).map(({ kind }) => kind);
  const repostCount = children.length - replyCount;
  return { reactions, replyCount, repostCount, viewerReactions: viewer && own.sort() };
}
