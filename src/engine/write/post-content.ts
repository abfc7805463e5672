import { hash } from "node:crypto";
import stringify from "safe-stable-stringify";
import { FanlineError } from "../../model/errors.js";
import type { ParsedWrite } from "../../model/inputs.js";
import { LIMITS } from "../../model/limits.js";
import { type PostId, timeOf } from "../../model/post-id.js";
import type { Post } from "../../model/types.js";
import type { StoredPost } from "../../ports/store.js";

export type PostInput = Omit<ParsedWrite<"post">, "op">;

type Content = Pick<PostInput, "text" | "data" | "type" | "feeds">;

export function serializePost(
  id: PostId,
  post: Omit<PostInput, "createdAt">,
  editedMs?: number | null,
): string {
  return JSON.stringify({
    id: String(id),
    author: post.author,
    createdAt: new Date(timeOf(id)).toISOString(),
    text: post.text ?? undefined,
    data: post.data ?? undefined,
    type: post.type ?? undefined,
    externalId: post.externalId ?? undefined,
    feeds: post.feeds?.length ? [...new Set(post.feeds)] : undefined,
    editedAt: typeof editedMs === "number" ? new Date(editedMs).toISOString() : undefined,
  });
}

export function postTimeMs(createdAt: number | null | undefined, nowMs: number): number {
  return Math.min(createdAt ?? nowMs, nowMs);
}

export function refuseFuture(createdAt: number | null | undefined, nowMs: number): void {
  if ((createdAt ?? nowMs) <= nowMs + LIMITS.clockSkewMs) return;
  throw new FanlineError("invalid_input", "createdAt is more than a minute in the future");
}

function hashContent({ text, data, type, feeds }: Content): string {
  const canonical = stringify([text ?? null, data ?? null, type ?? null, [...new Set(feeds ?? [])].sort()]);
  return hash("sha256", canonical, "base64url").slice(0, 16);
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
  const content = hashContent(input);
  return content === firstContent || content === hashContent(JSON.parse(stored.json as string) as Post);
}

export function conflictOver({ author, externalId }: PostInput): FanlineError {
  const names = `${JSON.stringify(author)} already has a post with externalId ${JSON.stringify(externalId)}`;
  return new FanlineError("conflict", `${names}, and its content or createdAt differs`);
}
