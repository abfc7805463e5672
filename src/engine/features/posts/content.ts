import { hash } from "node:crypto";
import stringify from "safe-stable-stringify";
import type { z } from "zod";
import { FanlineError } from "../../../model/errors.js";
import type { newPostSchema } from "../../../model/inputs.js";
import { LIMITS } from "../../../model/limits.js";
import { type PostId, timeOf } from "../../../model/post-id.js";
import type { Post } from "../../../model/types.js";
import type { StoredPost } from "../../../ports/rows.js";

export type PostInput = z.output<typeof newPostSchema>;

type Content = Omit<PostInput, "createdAt">;

/** The input, naming its parent by id. */
export function withParent<Input extends PostInput>(input: Input, parent: StoredPost | undefined): Input {
  return parent ? { ...input, [input.replyTo ? "replyTo" : "repostOf"]: String(parent.id) } : input;
}

export function distinct(names: string[] | null | undefined): string[] | undefined {
  return names?.length ? [...new Set(names)] : undefined;
}

export function serializePost(id: PostId, post: Content, editedMs?: number | null): string {
  return JSON.stringify({
    id: String(id),
    author: post.author,
    createdAt: new Date(timeOf(id)).toISOString(),
    text: post.text ?? undefined,
    data: post.data ?? undefined,
    type: post.type ?? undefined,
    externalId: post.externalId ?? undefined,
    feeds: distinct(post.feeds),
    visibility: post.visibility ?? undefined,
    notify: distinct(post.notify),
    replyTo: post.replyTo ?? undefined,
    repostOf: post.repostOf ?? undefined,
    editedAt: typeof editedMs === "number" ? new Date(editedMs).toISOString() : undefined,
  });
}

export function postTimeMs(createdAt: number | null | undefined, nowMs: number): number {
  return Math.min(createdAt ?? nowMs, nowMs);
}

export function refuseFuture(timeMs: number | null | undefined, nowMs: number, field = "createdAt"): void {
  if ((timeMs ?? nowMs) <= nowMs + LIMITS.clockSkewMs) return;
  throw new FanlineError("invalid_input", `${field} is more than a minute in the future`);
}

function hashContent({ text, data, type, feeds, visibility, notify, replyTo, repostOf }: Content): string {
  // In an array, a field that is missing and one that is null both come out as null.
  const fields = [
    text,
    data,
    type,
    distinct(feeds)?.sort(),
    visibility,
    distinct(notify)?.sort(),
    replyTo,
    repostOf,
  ];
  return hash("sha256", stringify(fields), "base64url").slice(0, 16);
}

export function digestOf(input: PostInput): string {
  return `${hashContent(input)}:${input.createdAt ?? ""}`;
}

/** Whether a request says what a live post said when it was created, or what it says now. */
export function isRepeat(stored: StoredPost, input: PostInput): boolean {
  const [firstContent, firstTime] = (stored.digest as string).split(":");
  const { createdAt } = input;
  if (typeof createdAt === "number" && createdAt !== timeOf(stored.id) && String(createdAt) !== firstTime)
    return false;
  if (hashContent(input) === firstContent) return true;
  const now = { ...(JSON.parse(stored.json as string) as Post), visibility: stored.visibility };
  // Only "feeds" is ever a default, and whether it was depends on what the feeds were then.
  const visibility = input.visibility ?? (stored.visibility === "feeds" ? "feeds" : "public");
  return hashContent({ ...input, visibility }) === hashContent(now);
}

export function conflictOver({ author, externalId }: PostInput): FanlineError {
  const names = `${JSON.stringify(author)} already has a post with externalId ${JSON.stringify(externalId)}`;
  return new FanlineError("conflict", `${names}, and its content or createdAt differs`);
}
