import fc from "fast-check";
import { expect, it } from "vitest";
import { decodeBookmark, encodeBookmark } from "../../src/model/cursor.js";
import { TOP } from "../../src/model/post-id.js";
import { TIMELINE_LIMITS } from "../../src/model/timeline.js";
import { times } from "./support.js";

const REFUSAL = expect.objectContaining({ code: "invalid_cursor" });
const spread = (count: number) => times(count, (at) => TOP - 1n - BigInt(at) * (TOP / 501n));

it("comes back as it went in, and is refused if cut short or added to", () => {
  const ids = fc.uniqueArray(fc.bigInt(0n, TOP - 1n), { minLength: 1 });
  const property = fc.property(fc.record({ below: fc.bigInt(0n, TOP), ids }), fc.nat(), (bookmark, cut) => {
    const text = encodeBookmark(bookmark);
    expect(decodeBookmark(text)).toEqual(bookmark);
    expect(() => decodeBookmark(text.slice(0, 1 + (cut % (text.length - 1))))).toThrow(REFUSAL);
    expect(() => decodeBookmark(`${text}A`)).toThrow(REFUSAL);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it("needs no escaping, and fits a request line of 8 KB, at its largest", () => {
  expect(encodeBookmark({ below: 0n, ids: spread(TIMELINE_LIMITS.cursorIds) })).toMatch(/^[\w-]{6025}$/);
});

it.each([
  ["too many ids", { below: 0n, ids: spread(TIMELINE_LIMITS.cursorIds + 1) }],
  ["an id twice", { below: 0n, ids: [5n, 6n, 5n] }],
  ["an id that no post can have", { below: 0n, ids: [TOP] }],
  ["a place past the top", { below: TOP + 1n, ids: [5n] }],
])("is refused with %s", (_, bookmark) => {
  expect(() => decodeBookmark(encodeBookmark(bookmark))).toThrow(REFUSAL);
});
