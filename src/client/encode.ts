import { FanlineError, refuse } from "../model/errors.js";
import type { AccountId, PostRef } from "../model/inputs.js";
import { type Fields, PATH_PARAM, POST_PATH } from "../model/signature.js";

// The server validates. What is refused here is only what would turn into something else on its way there.

/** Makes the dots or the comma after it plain text; the other half is in http/url.ts. */
const ESC = "%1B";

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

function partsOf(post: PostRef): { id: string } | { author: AccountId; externalId: AccountId } {
  const ref = typeof post === "string" ? { id: post } : { ...post };
  const fields = Object.keys(ref).length;
  const isWholePost = "author" in ref && "createdAt" in ref;
  if ((fields === 1 || isWholePost) && "id" in ref && typeof ref.id === "string") return { id: ref.id };
  if (fields === 2 && "externalId" in ref) return ref;
  return refuse("post must be a post's id, which is a string, or { author, externalId }");
}

/** A path with its parameters filled in, each as one segment, and the fields that it has no place for. */
export function fillPath(template: string, input: Fields): [path: string, others: Fields] {
  const { post, ...others } = input;
  const ref = "post" in input ? partsOf(post as PostRef) : undefined;
  const byExternalId = ref && !("id" in ref);
  const fields: Fields = { ...others, ...(byExternalId ? ref : ref && { post: ref.id }) };
  const chosen = byExternalId ? template.replace(POST_PATH.byId, POST_PATH.byExternalId) : template;
  const path = chosen.slice(1).replace(PATH_PARAM, (_, param: string, field: string = param) => {
    const name = segment(fields[field]);
    delete fields[field];
    return name;
  });
  return [path, fields];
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

export function query(options: object): string {
  const pairs = Object.entries(options)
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
