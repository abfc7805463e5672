import { fieldsOfAlias } from "../../../model/alias.js";
import { timeOf } from "../../../model/post-id.js";
import type { TransferRecord } from "../../../model/records.js";
import { LINK } from "../../../model/relations.js";
import type { Post } from "../../../model/types.js";
import type { MovedMember } from "../../../ports/notification-store.js";
import { type AccountRow, type LinkRow, STANDING, type StoredPost } from "../../../ports/rows.js";
import type { DumpChunk } from "../../../ports/store.js";

type Names = DumpChunk["names"];

/** Undefined for an erased account. */
function nameOf(names: Names, key: number): string | undefined {
  const row = names.get(key);
  return row?.erased ? undefined : row?.name;
}

function linkRecord(names: Names, link: LinkRow): TransferRecord | undefined {
  const [account, target] = [nameOf(names, link.actor), nameOf(names, link.target)];
  if (account === undefined || target === undefined) return undefined;
  const holds = link.since > 0;
  if (link.kind === LINK.mute) return { kind: holds ? "mute" : "unmute", account, target };
  if (link.kind === LINK.block) return { kind: holds ? "block" : "unblock", account, target };
  const pair = { follower: account, followee: target };
  if (link.kind === LINK.follow) return { kind: holds ? "follow" : "unfollow", ...pair };
  const early = link.kind === LINK.earlyFollow && names.get(link.target)?.standing !== STANDING.active;
  if (early) return { kind: "earlyFollow", ...pair };
  return link.kind === LINK.request && holds ? { kind: "request", ...pair } : undefined;
}

/** A deleted post keeps its audience and its parent, since they still decide who may see the replies to it. */
function postRecord(
  names: Names,
  { id, author, feeds, visibility, closedTo, thread, alias, json }: StoredPost,
): TransferRecord {
  const { name, erased } = names.get(author) as AccountRow;
  const living = feeds.flatMap((feed) => nameOf(names, feed) ?? []);
  const common = {
    kind: "post" as const,
    feeds: living.length > 0 ? living : undefined,
    closedTo: closedTo?.flatMap((feed) => nameOf(names, feed) ?? []),
    via: thread?.via,
    ...fieldsOfAlias(erased ? null : alias),
  };
  if (json && !erased) return { ...(JSON.parse(json) as Post), ...common };
  return {
    ...common,
    id: String(id),
    author: name,
    createdAt: new Date(timeOf(id)).toISOString(),
    deleted: true,
    visibility,
    ...(thread && { [thread.parent.as === "reply" ? "replyTo" : "repostOf"]: thread.parent.id }),
  };
}

function notificationRecord(names: Names, member: MovedMember): TransferRecord {
  const { type, post, kind, via, first, seen, read } = member;
  return {
    kind: "notification",
    account: nameOf(names, member.recipient) as string,
    type,
    actor: nameOf(names, member.actor) as string,
    post: post?.toString(),
    reaction: kind ?? undefined,
    via: via?.toString(),
    createdAt: new Date(member.timeMs).toISOString(),
    first,
    seen,
    read,
  };
}

/** What was deleted or undone goes too, so that in the new database it still holds against retries and backfills. */
export function toRecords(chunk: DumpChunk): TransferRecord[] {
  const { names } = chunk;
  if ("defaultPrivate" in chunk) return [{ kind: "defaultPrivate" }];
  if ("links" in chunk) return chunk.links.flatMap((link) => linkRecord(names, link) ?? []);
  if ("posts" in chunk) return chunk.posts.map((post) => postRecord(names, post));
  if ("notifications" in chunk) return chunk.notifications.map((member) => notificationRecord(names, member));
  if ("erasedNames" in chunk) {
    return chunk.erasedNames.map(({ hash, timeMs, private: wasPrivate }) => ({
      kind: "erasure",
      hash,
      erasedAt: new Date(timeMs).toISOString(),
      private: wasPrivate,
    }));
  }
  if ("accounts" in chunk) {
    return chunk.accounts.map((row) => ({
      kind: "account",
      id: row.name,
      // Left out for an unclaimed public name, since importing `private: false` would mark the name as claimed.
      private: row.standing === STANDING.unclaimed && !row.private ? undefined : row.private,
      data: row.data === null ? undefined : JSON.parse(row.data),
    }));
  }
  return chunk.reactions.flatMap(({ account, post, kind, since }) => {
    const name = nameOf(names, account);
    const record = {
      kind: since > 0 ? "reaction" : "unreaction",
      post: String(post),
      reaction: kind,
    } as const;
    return name === undefined ? [] : { ...record, account: name };
  });
}
