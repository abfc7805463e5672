import { hash } from "node:crypto";
import stringify from "safe-stable-stringify";
import { dataField } from "../model/fields.js";
import { parse } from "../model/parse.js";
import { parsePostId, timeOf } from "../model/post-id.js";
import type { Fields } from "../model/signature.js";
import { openScratch } from "./scratch.js";
import type { Pointer } from "./waiting-rows.js";

/** 96 bits, which only have to tell apart the posts of one author. */
const HASH_CHARACTERS = 16;

function isFanlineId({ id, createdAt }: Fields): boolean {
  const parsed = typeof id === "string" ? parsePostId(id) : undefined;
  return parsed !== undefined && timeOf(parsed) === Date.parse(createdAt as string);
}

/** Of what the row says, not of how it was written. Changing this would make old files import twice. */
function hashOf({ author, createdAt, text, data, type, feeds }: Fields, parent: Pointer | undefined): string {
  const names = Array.isArray(feeds) ? [...new Set(feeds.map(String))].sort() : [];
  const said = [author, createdAt ?? null, text || null, data ?? null, type ?? null, names];
  const content = stringify(parent ? [...said, parent.field, parent.name] : said);
  return hash("sha256", content.normalize(), "base64url").slice(0, HASH_CHARACTERS);
}

/** Gives each post of one file a name by which a second run knows it. */
export class PostIdentities {
  private readonly database = openScratch(
    "create table seen (content text primary key, times integer) without rowid",
  );
  private readonly add = this.database.prepare("insert or ignore into seen values (?, 1)");
  private readonly repeat = this.database.prepare(
    "update seen set times = times + 1 where content = ? returning times",
  );

  identify(post: Fields, parent: Pointer | undefined): void {
    if (isFanlineId(post)) return;
    if (post.id !== undefined) {
      post.externalId ??= post.id;
      delete post.id;
    }
    if (post.externalId !== undefined) return;
    // Bounds the depth before the hash walks it.
    if (post.data !== undefined) parse(dataField, post.data, "data");
    const content = hashOf(post, parent);
    post.importKey = `${content}${this.occurrence(content)}`;
  }

  close(): void {
    this.database.close();
  }

  /** Identical rows are separate posts, told apart by their order. */
  private occurrence(content: string): number {
    // "returning" is slow, and few rows need it.
    return this.add.run(content).changes === 1 ? 1 : (this.repeat.get(content).times as number);
  }
}
