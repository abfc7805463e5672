import { fieldsOfAlias } from "../../model/alias.js";
import { timeOf } from "../../model/post-id.js";
import type { TransferRecord } from "../../model/records.js";
import type { Post } from "../../model/types.js";
import type { DumpChunk } from "../../ports/store.js";

/** Deletes and unfollows go too, so that in the new database they still hold against retries and backfills. */
export function toRecords(chunk: DumpChunk): TransferRecord[] {
  if ("accounts" in chunk) {
    return chunk.accounts.map(({ name, data }) => ({ kind: "account", id: name, data: JSON.parse(data) }));
  }
  if ("follows" in chunk) {
    return chunk.follows.map(({ since, ...pair }) => ({ kind: since > 0 ? "follow" : "unfollow", ...pair }));
  }
  return chunk.posts.map(({ id, author, alias, json }) => {
    const post = json
      ? (JSON.parse(json) as Post)
      : { id: String(id), author, createdAt: new Date(timeOf(id)).toISOString(), deleted: true };
    return { kind: "post", ...post, ...fieldsOfAlias(alias) };
  });
}
