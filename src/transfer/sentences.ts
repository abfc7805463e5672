import type { Fields } from "../model/signature.js";
import { shown } from "./problems.js";

function postName(post: unknown, author?: unknown): string {
  const ref = (typeof post === "object" ? post : { author, externalId: post }) as Fields;
  return `post ${ref.externalId}${ref.author === undefined ? "" : ` of ${ref.author}`}`;
}

function postSentence(post: Fields): string {
  const { author, text, replyTo, repostOf, parentAuthor, createdAt, feeds, visibility, deleted } = post;
  const words = typeof text === "string" ? shown(text) : undefined;
  const hasContent = words !== undefined || post.data !== undefined;
  const deed =
    replyTo !== undefined
      ? `replies to ${postName(replyTo, parentAuthor)}${words ? ` with ${words}` : ""}`
      : repostOf !== undefined
        ? `${hasContent ? "quotes" : "reposts"} ${postName(repostOf, parentAuthor)}${words ? ` with ${words}` : ""}`
        : `posts ${words ?? "no text"}`;
  const id = post.externalId ?? post.id;
  return [
    `${author} ${deed} at ${createdAt ?? "the time of the import"}`,
    id !== undefined && `as post ${id}`,
    Array.isArray(feeds) && feeds.length > 0 && `in ${feeds.join(" and ")}`,
    visibility && `with visibility ${visibility}`,
    deleted && "since deleted",
  ]
    .filter(Boolean)
    .join(", ");
}

const SENTENCES: Record<string, (record: Fields) => string> = {
  follow: ({ follower, followee }) => `${follower} follows ${followee}`,
  request: ({ follower, followee }) => `${follower} asks to follow ${followee}`,
  mute: ({ account, target }) => `${account} mutes ${target}`,
  block: ({ account, target }) => `${account} blocks ${target}`,
  reaction: ({ account, post, postAuthor, reaction }) =>
    `${account} reacts to ${postName(post, postAuthor)} with ${reaction}`,
  account: ({ id, private: closed, data }) =>
    `${id} is ${closed === undefined ? "an" : closed ? "a private" : "a public"} account${data === undefined ? "" : " with data"}`,
};

/** What a record says, for a person to check. */
export function sentenceOf(record: Fields): string {
  if (record.kind === "post") return postSentence(record);
  const sentence = SENTENCES[record.kind as string]?.(record) ?? `a record of the kind ${record.kind}`;
  if (record.deleted) return `${sentence}: undone, so skipped`;
  return record.follower !== undefined && record.follower === record.followee
    ? `${sentence}: skipped`
    : sentence;
}
