import { isDeepStrictEqual } from "node:util";
import { addPost, createPost, deletePost, editPost, livePost, parentOf, reactionsBy } from "./posts.js";
import { whyHidden } from "./rules.js";
import { type Account, contentAt, type Relation, type State } from "./state.js";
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
  return state.mark(from.links[relation], to, holds);
}

function unfollow(state: State, from: Account, to: Account): boolean {
  const withdrawn = from.has("request", to) && link(state, "request", from, to, false);
  return link(state, "follow", from, to, false) || withdrawn;
}

function permit(state: State, actor: Actor, write: Write): void {
  const self = state.peek(actor.account);
  const allow = (allowed: unknown): void => {
    if (!allowed) throw new Refusal("forbidden");
  };
  const see = (ref: Ref): void => {
    const entry = state.find(ref);
    if (!entry || whyHidden(self, entry).length > 0) throw new Refusal("not_found");
  };
  allow(actor.scope === "write");
  if (!actor.issuedAtMs && state.wasErased(actor.account)) throw new Refusal("unauthorized");
  allow(write.op !== "erase" && write.op !== "updateAccount");
  if (write.op === "post") {
    allow(write.author === actor.account && !write.createdAt && !write.externalId && !write.notify);
    for (const feed of write.feeds ?? []) allow(actor.feeds.includes(feed) && !self.blocks(state.peek(feed)));
    for (const ref of [write.replyTo, write.repostOf]) if (ref) see(ref);
  } else if (write.op === "editPost" || write.op === "deletePost") {
    allow(typeof write.post === "string" || write.post.author === actor.account);
    const own = state.find(write.post)?.author === self;
    if (!own || write.op === "editPost") see(write.post);
    allow(own);
  } else if ("kind" in write) {
    allow(write.account === actor.account);
    const given = state.find(write.post)?.reactions.get(self)?.get(write.kind)?.at() !== undefined;
    if (!given || write.op === "react") see(write.post);
  } else allow(("followee" in write ? write.follower : write.account) === actor.account);
}

export function applyWrite(state: State, write: Write, nowMs: number, answer?: Post, actor?: Actor): Result {
  if (actor) permit(state, actor, write);
  // Taking something away never puts an erased name back into use.
  if (/^(un|remove|delete)/.test(write.op)) {
    const { account, target, follower, followee, post } = write;
    const names = [account, target, follower, followee, write.op === "deletePost" ? post.author : undefined];
    if (names.some((name) => name !== undefined && state.isErased(name))) return { changed: false };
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
      return (actor || write.ask) && to.private.at() && !from.follows(to)
        ? { changed: link(state, "request", from, to, true), pending: true }
        : { changed: link(state, "follow", from, to, true) };
    }
    case "unfollow":
      return { changed: unfollow(state, state.use(write.follower), state.use(write.followee)) };
    case "removeFollower":
      return { changed: unfollow(state, state.use(write.follower), state.use(write.account)) };
    case "approve": {
      const [from, to] = [state.use(write.follower), state.use(write.account)];
      if (!from.has("request", to) && !from.has("follow", to)) throw new Refusal("not_found");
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
      const found = state.find(write.post);
      if (write.op === "unreact" && !(found && contentAt(found))) return { changed: false };
      const marks = reactionsBy(
        write.op === "react" ? livePost(state, write.post) : found,
        state.use(write.account),
      );
      return { changed: state.mark(marks, write.kind, write.op === "react") };
    }
    case "updateAccount": {
      const account = state.use(write.account);
      const look = () => [account.data.at() ?? null, account.private.at()];
      const before = look();
      if (write.data !== undefined) state.set(account.data, write.data);
      if (write.private !== undefined) state.set(account.private, write.private);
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
  const feeds = row.feeds?.filter((feed) => !state.isErased(feed));
  // An erased feed may have been private.
  const visibility = row.visibility ?? (feeds?.length === row.feeds?.length ? undefined : "feeds");
  addPost(state, { ...row, feeds, visibility }, nowMs, true);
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
      state.set(account.private, row.private);
  } else if ("reaction" in row) {
    if (state.isErased(row.account)) return;
    const entry = state.find(row.post);
    if (!entry) throw new Refusal("not_found");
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
