declare const HOLDS: unique symbol;

/**
 * JSON as UTF-8, held in a string of one character a byte. Such strings join as cheaply as any, and go to a socket
 * with no encoding. The type keeps them apart from text, which looks the same until it holds more than ASCII.
 */
export type Utf8<Value = unknown> = string & { readonly [HOLDS]: Value };

const NOT_ASCII = /[^\0-\x7f]/;

export function toUtf8<Value>(json: string): Utf8<Value> {
  return (NOT_ASCII.test(json) ? Buffer.from(json).toString("latin1") : json) as Utf8<Value>;
}

export function fromUtf8(bytes: Utf8): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

/** Some fields of an object, without its braces. */
export function fieldsToUtf8(fields: object): Utf8 {
  return toUtf8(JSON.stringify(fields).slice(1, -1));
}

/** Adds serialized fields to a serialized object that has some already. */
export function withField<Json extends string>(json: Json, fields: Json extends Utf8 ? Utf8 : string): Json {
  return `${json.slice(0, -1)},${fields}}` as Json;
}
