import { isDeepStrictEqual } from "node:util";
import { originalsOf, present } from "./rules.js";
import { type Account, contentAt, type Entry, feedOrder, History, type Marks, type State } from "./state.js";
import { compact, type NewPost, type Post, type Ref, Refusal, type Result, type Write } from "./types.js";

const iso = (timeMs: number): string => new Date(timeMs).toISOString();
const distinct = (names: string[] | undefined) => (names?.length ? [...new Set(names)] : undefined);

export function livePost(state: State, ref: Ref): Entry {
  const entry = state.find(ref);
  if (!entry || ![entry, ...originalsOf(entry)].every((each) => contentAt(each)))
    throw new Refusal("not_found");
  return entry;
}

/** Whatever is done to a bare repost is done to its original. */
export function subjectOf(entry: Entry): Entry {
  return entry.parent?.as === "repost" ? entry.parent.entry : entry;
}

/** Live or not. */
export function parentOf(state: State, { replyTo, repostOf, text, data }: NewPost): Entry["parent"] {
  if (replyTo && repostOf) throw new Refusal("invalid_input");
  const ref = replyTo ?? repostOf;
  if (ref === undefined) return undefined;
  const entry = state.find(ref);
  if (!entry) throw new Refusal("not_found");
  return {
    as: replyTo ? "reply" : (text ?? data) === undefined ? "repost" : "quote",
    entry: subjectOf(entry),
  };
}

function audienceOf(state: State, input: NewPost) {
  const feeds = (distinct(input.feeds) ?? []).map((name) => state.use(name));
  const closed = input.visibility ? [] : feeds.filter((feed) => feed.private.at());
  const visibility = closed.length > 0 ? "feeds" : input.visibility;
  return { feeds, visibility, addressed: closed.length > 0 ? closed : feeds };
}

export function addPost(state: State, input: NewPost, nowMs: number, imported: boolean): Entry {
  const { text, data, type, externalId } = input;
  const parent = parentOf(state, input);
  const author = state.use(input.author);
  const { feeds, visibility, addressed } = audienceOf(state, input);
  const notify = (distinct(input.notify) ?? []).map((name) => state.use(name));
  const answered = input.replyTo ? (state.find(input.replyTo) as Entry) : undefined;
  const forFew = answered?.visibility !== "public" || answered.author.private.at();
  const via = answered?.parent?.as === "repost" && forFew ? answered : undefined;
  const timeMs = input.createdAt === undefined ? nowMs : Math.min(Date.parse(input.createdAt), nowMs);
  const names = { author: author.name, feeds: distinct(input.feeds), notify: distinct(input.notify) };
  const first = compact({ ...names, createdAt: iso(timeMs), text, data, type, externalId, visibility });
  const entry: Entry = {
    ...{ id: undefined, timeMs, order: ++state.posts, imported, born: state.instant },
    ...{
      author,
      feeds,
      notify,
      visibility: visibility ?? "public",
      addressed,
      via,
      askedVisibility: input.visibility,
      parent,
      first,
    },
    ...{ children: [], content: new History(), reactions: new Map() },
  };
  state.set(entry.content, first);
  if (externalId) state.put(author.byExternalId, externalId, entry);
  if (parent) state.append(parent.entry.children, entry);
  if (imported) state.append(state.imported, entry);
  for (const carrier of new Set([author, ...feeds])) state.append(carrier.carried, entry);
  return entry;
}

/** Whether it says what the post said at first, or says now. */
function repeats(known: Entry, input: NewPost, parent: Entry["parent"]): boolean {
  const essence = ({ text, data, type, feeds, notify }: NewPost) => [
    text,
    data,
    type,
    new Set(feeds),
    new Set(notify),
  ];
  const says = (said: Post) => isDeepStrictEqual(essence(said), essence(input));
  const pointer = (to: Entry["parent"]) => [to?.entry.order, to?.as === "reply"];
  return (
    ((says(known.first) && input.visibility === known.askedVisibility) ||
      (says(contentAt(known) as Post) &&
        (input.visibility ? input.visibility === known.visibility : known.visibility !== "followers"))) &&
    isDeepStrictEqual(pointer(parent), pointer(known.parent)) &&
    (input.createdAt === undefined || Date.parse(input.createdAt) === known.timeMs)
  );
}

/** The author's earliest bare repost of this post that has the same feeds and the same visibility. */
function sameRepost(state: State, input: NewPost, original: Entry): Entry | undefined {
  const { feeds, visibility = "public" } = audienceOf(state, input);
  const living = (accounts: Account[]) =>
    new Set(accounts.filter(({ erased }) => !erased.at()).map(({ name }) => name));
  return original.children
    .filter(
      (child) =>
        child.parent?.as === "repost" && child.author === state.peek(input.author) && contentAt(child),
    )
    .filter(
      (child) => child.visibility === visibility && isDeepStrictEqual(living(child.feeds), living(feeds)),
    )
    .sort(feedOrder)
    .at(-1);
}

export function createPost(state: State, input: NewPost, nowMs: number, answer: Post | undefined): Result {
  const { author, externalId, createdAt } = input;
  const known = externalId ? state.find({ author, externalId }) : undefined;
  if (known && !contentAt(known)) throw new Refusal("gone");
  const named = input.replyTo ?? input.repostOf;
  const stored = known?.parent?.entry;
  const orphan = typeof named === "object" && !state.find(named) && stored?.author.erased.at();
  const as = input.replyTo ? ("reply" as const) : ("repost" as const);
  const parent = orphan && stored ? { as, entry: stored } : parentOf(state, input);
  if (parent) state.learn(parent.entry, answer?.replyTo ?? answer?.repostOf);
  if (known) {
    if (!repeats(known, input, parent)) throw new Refusal("conflict");
    return { changed: false, post: present(state.learn(known, answer?.id)) };
  }
  if (named) livePost(state, named);
  if (input.visibility === "feeds" && !input.feeds?.length) throw new Refusal("invalid_input");
  if (createdAt !== undefined && Date.parse(createdAt) > nowMs + 60_000) throw new Refusal("invalid_input");
  if (input.feeds?.some((feed) => state.isAbandoned(feed))) throw new Refusal("gone");
  const same = parent?.as === "repost" && !externalId ? sameRepost(state, input, parent.entry) : undefined;
  if (same) return { changed: false, post: present(state.learn(same, answer?.id)) };
  const entry = state.learn(addPost(state, input, nowMs, false), answer?.id);
  for (const carrier of [entry.author, ...entry.feeds]) state.raise(carrier, "active");
  return { changed: true, post: present(entry) };
}

export function editPost(
  state: State,
  edit: Write & { op: "editPost" },
  nowMs: number,
  answer: Post | undefined,
): Result {
  const entry = livePost(state, edit.post);
  const post = contentAt(entry) as Post;
  const { text = post.text, data = post.data } = edit;
  const edited = compact({ ...post, text, data }) as Post;
  const changed = !isDeepStrictEqual(edited, post);
  const emptied = entry.parent?.as === "quote" && (text ?? data ?? null) === null;
  if (changed && (emptied || entry.parent?.as === "repost")) throw new Refusal("conflict");
  if (changed) state.set(entry.content, { ...edited, editedAt: iso(nowMs) });
  return { changed, post: present(state.learn(entry, answer?.id)) };
}

export function deletePost(state: State, ref: Ref, nowMs: number): boolean {
  // An external id can be deleted before any post has it.
  const entry = state.find(ref) ?? (typeof ref === "string" ? undefined : addPost(state, ref, nowMs, false));
  if (!entry || !contentAt(entry)) return false;
  state.set(entry.content, null);
  return true;
}

export function reactionsBy({ reactions }: Entry, account: Account): Marks<string> {
  const marks = reactions.get(account) ?? new Map();
  reactions.set(account, marks);
  return marks;
}
