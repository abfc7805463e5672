import { FanlineError } from "../model/errors.js";
import type { AccountId, PostRef } from "../model/inputs.js";

// The server validates. What is refused here is only what would turn into something else on its way there.

/** Makes the dots or the comma after it plain text; the other half is in http/url.ts. */
const ESC = "%1B";

function refuse(detail: string): never {
  throw new FanlineError("invalid_input", detail);
}

function encodeName(name: unknown): string {
  if (typeof name !== "string" && !Number.isSafeInteger(name)) {
    refuse("A name must be a string, or an integer small enough to be exact");
  }
  const text = String(name);
  if (/[\p{Cc}\p{Cs}]/u.test(text)) refuse("A name must not hold control characters or unpaired surrogates");
  return encodeURIComponent(text);
}

/** `fetch` would resolve "." and "..", and a proxy may merge the slashes around nothing: each is another route. */
function segment(name: unknown): string {
  const encoded = encodeName(name) || refuse("A name must not be empty");
  return encoded === "." || encoded === ".." ? ESC + encoded : encoded;
}

/** A template tag whose values each stay one segment of the path. */
export function path(parts: TemplateStringsArray, ...names: unknown[]): string {
  return String.raw(parts, ...names.map(segment));
}

function partsOf(post: PostRef): { id: string } | { author: AccountId; externalId: AccountId } {
  const ref = typeof post === "string" ? { id: post } : { ...post };
  const fields = Object.keys(ref).length;
  const isWholePost = "author" in ref && "createdAt" in ref;
  if ((fields === 1 || isWholePost) && "id" in ref && typeof ref.id === "string") return { id: ref.id };
  if (fields === 2 && "externalId" in ref) return ref;
  return refuse("post must be a post's id, which is a string, or { author, externalId }");
}

export function postPath(post: PostRef): string {
  const ref = partsOf(post);
  return "id" in ref ? path`v1/posts/${ref.id}` : path`v1/accounts/${ref.author}/posts/${ref.externalId}`;
}

export function postQuery(post: PostRef): string {
  const ref = partsOf(post);
  return query("id" in ref ? { post: ref.id } : ref);
}

function encodeOption(value: unknown): string {
  if (Array.isArray(value))
    return value.map((item) => encodeName(item).replaceAll("%2C", `${ESC}%2C`)).join(",");
  return encodeName(value instanceof Date ? value.toJSON() : typeof value === "boolean" ? `${value}` : value);
}

/** Null, for a visitor, travels as an empty value. */
function encodeViewer(viewer: unknown): string {
  return viewer === null ? "" : encodeName(viewer) || refuse("viewer must not be empty; a visitor is null");
}

export function query(options: object | undefined): string {
  if (typeof (options ?? {}) !== "object") refuse("options must be an object");
  const pairs = Object.entries(options ?? {})
    .filter(([name, value]) => value !== undefined && (value !== null || name !== "cursor"))
    .map(
      ([name, value]) =>
        `${encodeName(name)}=${name === "viewer" ? encodeViewer(value) : encodeOption(value)}`,
    );
  return pairs.length === 0 ? "" : `?${pairs.join("&")}`;
}

function survivesJson(value: unknown, inArray: boolean): boolean {
  if (value === undefined) return !inArray;
  if (value === null || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value === "number" || value instanceof Date) return Number.isFinite(Number(value));
  return Array.isArray(value) || Object.prototype.toString.call(value) === "[object Object]";
}

/** `JSON.stringify` alone would send NaN or an invalid Date as null, and a Map as `{}`. */
export function json(body: unknown): string {
  try {
    return JSON.stringify(body, function (this: Record<string, unknown>, key, value: unknown) {
      if (survivesJson(this[key], Array.isArray(this))) return value;
      return refuse(`${JSON.stringify(key)} is not a JSON value`);
    });
  } catch (error) {
    if (error instanceof FanlineError) throw error;
    return refuse("The request is circular, or nested too deeply, to be sent as JSON");
  }
}
