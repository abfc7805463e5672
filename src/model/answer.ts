// Posts are cached in serialized form, and an answer keeps them so. HTTP joins them, and the library parses them.

import type { Page } from "./types.js";
import type { Utf8 } from "./utf8.js";

export class Encoded<Value> {
  constructor(readonly bytes: Utf8<Value>) {}
}

export class EncodedPage<Item> implements Page<Utf8<Item>> {
  constructor(
    readonly items: Utf8<Item>[],
    readonly next: string | null,
    readonly newer: string,
    readonly more: boolean | undefined,
    /** Any other fields of the page, such as `authors`. */
    readonly fields: Utf8 | undefined,
  ) {}
}

/** The forms in which the engine gives a value. */
export type Answer<Value> =
  Value | Encoded<Value> | (Value extends Page<infer Item> ? EncodedPage<Item> : never);
