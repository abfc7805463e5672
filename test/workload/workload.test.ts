import { describe, expect, it } from "vitest";
import { recordSchema } from "../../src/model/records.js";
import { SHAPES } from "../../src/workload/shapes.js";
import { Workload } from "../../src/workload/workload.js";

const share = (items, test) => items.filter(test).length / items.length;
const MIX = { timeline: 6, profile: 3, post: 1 };

describe.each(Object.entries(SHAPES))("a %s workload", (_, shape) => {
  const make = (changes = {}) =>
    new Workload({ seed: 1, shape, accounts: 3_000, followsEach: 20, ...changes });

  it("is decided by its seed", () => {
    const parts = (workload) => [
      workload.followees(7),
      [...workload.history(20, 0, 1_000)],
      [...workload.posts(20)],
      [...workload.traffic(20, MIX)],
    ];
    expect(parts(make())).toEqual(parts(make()));
    for (const [at, part] of parts(make({ seed: 2 })).entries()) expect(part).not.toEqual(parts(make())[at]);
    expect([...make().posts(20, 1)]).not.toEqual([...make().posts(20, 2)]);
  });

  it("has the follows asked for, with a heavy tail", () => {
    const counts = make().followerCounts().sort();
    const mean = counts.reduce((sum, count) => sum + count) / 3_000;
    // Over three standard errors of the widest shape's mean.
    expect(Math.abs(mean - 20)).toBeLessThan(2);
    expect(counts.at(-1)).toBeGreaterThan(50 * counts[1_500]);
  });

  it.each([1, 2, 3, 50])("follows only other accounts that exist, once each, among %i", (accounts) => {
    const workload = make({ accounts, followsEach: 100 });
    for (let account = 0; account < accounts; account++) {
      const followees = workload.followees(account);
      expect(new Set([account, ...followees]).size).toBe(followees.length + 1);
      expect(followees.filter((followee) => !(followee >= 0 && followee < accounts))).toEqual([]);
    }
  });

  it("can have one account that all the others follow", () => {
    expect(make({ superstar: true }).followerCounts()[0]).toBe(2_999);
  });

  it("streams a graph too large to hold", () => {
    const [first] = make({ accounts: 1e9 }).follows();
    expect(recordSchema.parse(first)).toMatchObject({ kind: "follow", follower: "user0" });
  });

  it("gives history that can be imported, in order, and not all ASCII", () => {
    const posts = [...make().history(1_000, 5_000, 9_000)].map((record) => recordSchema.parse(record));
    expect(posts.map((post) => post.createdAt)).toEqual(posts.map((_, at) => 5_000 + 4 * at));
    expect(share(posts, ({ text }) => Buffer.byteLength(text) > text.length)).toBeCloseTo(0.32, 1);
  });

  it("mixes traffic by the weights given", () => {
    const actions = [...make().traffic(5_000, MIX)];
    for (const [kind, weight] of Object.entries(MIX))
      expect(share(actions, (action) => action.kind === kind)).toBeCloseTo(weight / 10, 1);
  });
});
