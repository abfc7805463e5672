import { isDeepStrictEqual } from "node:util";
import {
  addPost,
  createPost,
  deletePost,
  editPost,
  livePost,
  parentOf,
  reactionsBy,
  subjectOf,
} from "./posts.js";
import { whyHidden } from "./rules.js";
import { type Account, contentAt, type Entry, type Relation, type State } from "./state.js";
import { type Actor, type Post, type Ref, Refusal, type Result, type Row, type Write } from "./types.js";

function link(state: State, relation: Relation, from: Account, to: Account, holds: boolean): boolean {
  if (from === to) return false;
  const end = (ended: Relation, one: Account, other: Account) =>
    one.has(ended, other) && link(state, ended, one, other, false);
  if (holds && relation === "block") {
    for (const ended of ["follow", "request"] as const) {
      end(ended, from, to);
      end(ended, to, from);
    }
  }
  if (holds && relation === "follow") end("request", from, to);
  if (holds && relation === "follow") state.raise(from, "claimed");
  if (!holds && relation === "follow") state.mark(to.early, from, false);
  return state.mark(from.links[relation], to, holds);
}

function unfollow(state: State, from: Account, to: Account): boolean {
  const withdrawn = from.has("request", to) && link(state, "request", from, to, false);
  return link(state, "follow", from, to, false) || withdrawn;
}

/** When an account goes private before its first post, those who followed it before it was claimed have to ask. */
function setPrivacy(state: State, account: Account, isPrivate: boolean): void {
  const closing = isPrivate && !account.private.at();
  state.set(account.private, isPrivate);
  const early = [...account.early].filter(([follower, mark]) => mark.at() && !follower.erased.at());
  for (const [follower] of closing ? early.sort((a, b) => Number(a[1].at()) - Number(b[1].at())) : []) {
    state.mark(account.early, follower, false);
    if (account.standing.at() === "active") continue;
    link(state, "follow", follower, account, false);
    link(state, "request", follower, account, true);
  }
}

/** The posts from this one up, by the way that each was given. */
function chainOf(entry: Entry | undefined): Entry[] {
  return entry ? [entry, ...chainOf(entry.via ?? entry.parent?.entry)] : [];
}

/** The original of a bare repost, unless an import left this reaction on the repost itself. */
function reacted(state: State, named: Entry, { account, kind }: Extract<Write, { kind: string }>): Entry {
  return named.reactions.get(state.peek(account))?.get(kind)?.at() ? named : subjectOf(named);
}

function gave(state: State, write: Extract<Write, { kind: string }>): boolean {
  const named = state.find(write.post);
  const marks = named && reacted(state, named, write).reactions.get(state.peek(write.account));
  return marks?.get(write.kind)?.at() !== undefined;
}

function permit(state: State, actor: Actor, write: Write): void {
  const self = state.peek(actor.account);
  const allow = (allowed: unknown): void => {
    if (!allowed) throw new Refusal("forbidden");
  };
  const isWelcome = (feed: Account) =>
    feed.erased.at() || (!self.blocks(feed) && (!feed.private.at() || self.follows(feed)));
  const see = (ref: Ref): void => {
    const entry = state.find(ref);
    if (!entry || whyHidden(self, entry).length > 0) throw new Refusal("not_found");
    for (const { author, visibility, addressed } of chainOf(entry)) {
      const groups = addressed.filter(({ erased }) => !erased.at());
      if (author === self && visibility === "feeds" && groups.length > 0) allow(groups.some(isWelcome));
    }
  };
  allow(actor.scope === "write");
  if (!actor.issuedAtMs && state.wasErased(actor.account)) throw new Refusal("unauthorized");
  allow(write.op !== "erase" && write.op !== "updateAccount");
  if (write.op === "post") {
    allow(write.author === actor.account && !write.createdAt && !write.externalId && !write.notify);
    for (const feed of write.feeds ?? []) allow(actor.feeds.includes(feed) && isWelcome(state.peek(feed)));
    for (const ref of [write.replyTo, write.repostOf]) if (ref) see(ref);
  } else if (write.op === "editPost" || write.op === "deletePost") {
    allow(typeof write.post === "string" || write.post.author === actor.account);
    const own = state.find(write.post)?.author === self;
    if (!own || write.op === "editPost") see(write.post);
    allow(own);
    if (write.op === "editPost") allow(Boolean(state.find(write.post)?.feeds.every(isWelcome)));
  } else if ("kind" in write) {
    allow(write.account === actor.account);
    if (!gave(state, write) || write.op === "react") see(write.post);
  } else allow(("followee" in write ? write.follower : write.account) === actor.account);
}

export function applyWrite(state: State, write: Write, nowMs: number, answer?: Post, actor?: Actor): Result {
  if (actor) permit(state, actor, write);
  // Taking something away never puts an erased name back into use.
  if (/^(un|remove|delete)/.test(write.op)) {
    const { account, target, follower, followee } = write as Record<string, string | undefined>;
    const author =
      write.op === "deletePost" && typeof write.post === "object" ? write.post.author : undefined;
    const names = [account, target, follower, followee, author];
    if (names.some((name) => name !== undefined && state.isErased(name))) return { changed: false };
    // A token's undoing stores no new name and no new words.
    const unused = names.some(
      (name) => name !== undefined && state.peek(name) !== state.names.get(name)?.at(),
    );
    const nothing = write.op === "unreact" ? !gave(state, write) : unused;
    if (actor && nothing) return { changed: false };
  }
  switch (write.op) {
    case "post":
      return createPost(state, write, nowMs, answer);
    case "editPost":
      return editPost(state, write, nowMs, answer);
    case "deletePost":
      return { changed: deletePost(state, write.post, nowMs) };
    case "follow": {
      const [from, to] = [state.use(write.follower), state.use(write.followee)];
      if (from.blocks(to)) throw new Refusal("forbidden");
      const asks = Boolean(actor || write.ask);
      if (asks && to.private.at() && !from.follows(to))
        return { changed: link(state, "request", from, to, true), pending: true };
      const changed = link(state, "follow", from, to, true);
      if (!asks || changed) state.mark(to.early, from, asks && !to.standing.at());
      return { changed };
    }
    case "unfollow":
      return { changed: unfollow(state, state.use(write.follower), state.use(write.followee)) };
    case "removeFollower":
      return { changed: unfollow(state, state.use(write.follower), state.use(write.account)) };
    case "approve": {
      const [from, to] = [state.use(write.follower), state.use(write.account)];
      if (!from.has("request", to) && !from.has("follow", to)) throw new Refusal("not_found");
      state.mark(to.early, from, false);
      return { changed: link(state, "follow", from, to, true) };
    }
    case "mute":
    case "unmute":
    case "block":
    case "unblock": {
      const relation = write.op.replace("un", "") as Relation;
      return {
        changed: link(
          state,
          relation,
          state.use(write.account),
          state.use(write.target),
          relation === write.op,
        ),
      };
    }
    case "react":
    case "unreact": {
      const found = write.op === "react" ? livePost(state, write.post) : state.find(write.post);
      const target = found && reacted(state, found, write);
      if (!target || !contentAt(target)) return { changed: false };
      const marks = reactionsBy(target, state.use(write.account));
      return { changed: state.mark(marks, write.kind, write.op === "react") };
    }
    case "updateAccount": {
      const account = state.use(write.account);
      const look = () => [account.data.at() ?? null, account.private.at()];
      const before = look();
      if (write.data !== undefined) state.set(account.data, write.data);
      if (write.private !== undefined) setPrivacy(state, account, write.private);
      state.raise(account, "claimed");
      return { changed: !isDeepStrictEqual(before, look()) };
    }
    case "erase": {
      const changed = !state.isErased(write.account);
      if (changed) state.set(state.use(write.account).erased, true);
      return { changed };
    }
  }
}

function importPost(state: State, row: Row & { kind: "post" }, nowMs: number): void {
  const { author, externalId } = row;
  parentOf(state, row);
  if (externalId && state.find({ author, externalId })) return;
  const feeds = row.feeds?.filter((feed) => !state.isErased(feed) && !state.isAbandoned(feed));
  const lostGroup = !row.visibility && row.feeds?.some((feed) => state.isAbandoned(feed));
  const entry = addPost(
    state,
    { ...row, feeds, visibility: lostGroup ? "feeds" : row.visibility },
    nowMs,
    true,
  );
  if (lostGroup) entry.addressed = entry.feeds.filter((feed) => feed.private.at());
  for (const carrier of [entry.author, ...entry.feeds]) state.raise(carrier, "claimed");
}

/** An import adds what is missing. It never overrides what was set, deleted, undone or erased. */
export function importRow(state: State, row: Row, nowMs: number): void {
  if (row.kind === "post") {
    if (!state.isErased(row.author)) importPost(state, row, nowMs);
  } else if (row.kind === "account") {
    if (state.isErased(row.id)) return;
    const account = state.use(row.id);
    if (row.data !== undefined && account.data.at() == null) state.set(account.data, row.data);
    if (row.private !== undefined && account.private.at() === undefined)
      setPrivacy(state, account, row.private);
    if (row.data !== undefined || row.private !== undefined) state.raise(account, "claimed");
  } else if ("reaction" in row) {
    if (state.isErased(row.account)) return;
    const named = state.find(row.post);
    if (!named) throw new Refusal("not_found");
    const entry = typeof row.post === "string" ? named : subjectOf(named);
    const marks = reactionsBy(entry, state.use(row.account));
    if (contentAt(entry) && marks.get(row.reaction)?.at() === undefined)
      state.mark(marks, row.reaction, row.kind === "reaction");
  } else {
    const names = "follower" in row ? [row.follower, row.followee] : [row.account, row.target];
    if (names.some((name) => state.isErased(name))) return;
    const [from, to] = names.map((name) => state.use(name)) as [Account, Account];
    const relation = row.kind.replace("un", "") as Relation;
    const barred = (row.kind === "follow" || row.kind === "request") && (from.blocks(to) || from.follows(to));
    if (!barred && from.links[relation].get(to)?.at() === undefined)
      link(state, relation, from, to, relation === row.kind);
  }
}
