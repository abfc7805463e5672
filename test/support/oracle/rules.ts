// Who may see what, by walking up each thread. Every reason that applies is given; with none, the answer is yes.
import { type Account, contentAt, type Entry, NOW, VISITOR } from "./state.js";
import { compact, type Post } from "./types.js";

/** What a repost or a quote repeats, then what that repeats, and so on. */
export function originalsOf({ parent }: Entry): Entry[] {
  return parent && parent.as !== "reply" ? [parent.entry, ...originalsOf(parent.entry)] : [];
}

function whyNotAddressed(viewer: Account, entry: Entry, instant: number): string[] {
  const { author, addressed, visibility, parent, via } = entry;
  const reasons: string[] = [];
  if (viewer.blocks(author, instant)) reasons.push("blocked");
  if (visibility === "feeds") {
    if (viewer !== author && !addressed.some((feed) => viewer.follows(feed, instant)))
      reasons.push("feeds_only");
  } else if (!viewer.follows(author, instant)) {
    if (visibility === "followers") reasons.push("followers_only");
    if (author.private.at(instant)) reasons.push("private_author");
  }
  if (parent && whyNotAddressed(viewer, via ?? parent.entry, instant).length > 0)
    reasons.push("parent_hidden");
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

/** Authors see what they wrote, even where they may not see what it answers or repeats. */
export function isShownTo(viewer: Account | undefined, entry: Entry, instant = NOW): boolean {
  return whyHidden(viewer, entry, instant).every((why) => why === "parent_hidden" && entry.author === viewer);
}

/** Whom a reply answers: the author of the nearest post above it that is somebody else's, along a run of replies. */
function addresseeOf({ author, parent }: Entry): Account {
  if (parent?.as !== "reply") return author;
  return parent.entry.author === author ? addresseeOf(parent.entry) : parent.entry.author;
}

export function isMutedFor(reader: Account, entry: Entry, instant = NOW): boolean {
  return [entry, ...originalsOf(entry)].some(
    ({ author, feeds }) =>
      author !== reader && [author, ...feeds].some((carrier) => reader.has("mute", carrier, instant)),
  );
}

export function whyNotInTimeline(reader: Account, entry: Entry, instant = NOW): string[] {
  const { author, feeds, parent } = entry;
  const reasons = whyHidden(reader, entry, instant);
  if (![author, ...feeds].some((carrier) => reader.follows(carrier, instant))) reasons.push("not_followed");
  if (isMutedFor(reader, entry, instant)) reasons.push("muted");
  if (parent?.as !== "reply") return reasons;
  if (!reader.follows(addresseeOf(entry), instant)) reasons.push("reply_to_stranger");
  if (author !== reader && reader.has("mute", addresseeOf(entry), instant)) reasons.push("muted");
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

/** The original that comes with a post, unless the viewer is its author and may not see that. */
export function originalOf(entry: Entry, viewer?: Account, instant = NOW): Entry | undefined {
  return viewer && whyNotAddressed(viewer, entry, instant).length > 0 ? undefined : originalsOf(entry)[0];
}

export function present(entry: Entry, viewer?: Account): Post | undefined {
  const [post, original] = [fieldsOf(entry), originalOf(entry, viewer)];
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

/** Those whose words the viewer is shown: not from an account that has a block with it, or with the post's author. */
export function reactionsShown(viewer: Account | undefined, entry: Entry, instant = NOW) {
  return reactionsTo(entry, instant).filter(
    ({ account }) => !viewer || !(viewer.blocks(account, instant) || entry.author.blocks(account, instant)),
  );
}

/** What `include: ["reactions"]` adds. The count of each kind that is shown is a total, the same for every viewer. */
export function talliesOf(viewer: Account | undefined, entry: Entry, instant = NOW) {
  const given = reactionsTo(entry, instant);
  const reactions: Record<string, number> = {};
  for (const { kind } of reactionsShown(viewer, entry, instant))
    reactions[kind] = given.filter((other) => other.kind === kind).length;
  const children = entry.children.filter((child) => contentAt(child, instant));
  const [replies = [], quotes = [], bare = []] = ["reply", "quote", "repost"].map((as) =>
    children.filter(({ parent }) => parent?.as === as),
  );
  const own = given.filter(({ account }) => account === viewer).map(({ kind }) => kind);
  return {
    reactions,
    replyCount: replies.length,
    repostCount: quotes.length + new Set(bare.map(({ author }) => author)).size,
    viewerReactions: viewer && viewer !== VISITOR ? own.sort() : undefined,
  };
}
