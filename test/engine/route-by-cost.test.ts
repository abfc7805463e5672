import { expect, it } from "vitest";
import { newCounters } from "../../src/engine/core/counters.js";
import { Router } from "../../src/engine/delivery/routing/router.js";
import { SHARED_COSTS } from "../../src/engine/delivery/shared-inboxes.js";
import { resolveSettings } from "../../src/settings/resolve.js";

const BUSY = { key: 1, followers: 5_000 };

/** A router under the default settings, which has seen one account post ten times. */
function startRouter() {
  const counters = newCounters();
  const parts = { settings: resolveSettings({}, {}), clock: () => 0, counters };
  const router = new Router(parts, SHARED_COSTS);
  const saw = (source, posts) => {
    for (let post = 0; post < posts; post++) router.sawPost(source, 0);
  };
  saw(BUSY, 10);
  const reasonFor = (source) => router.decide(router.policy(undefined), source, false).reason;
  const crowd = () => {
    for (let key = 2; key < 300; key++) saw({ key, followers: 5_000 }, 1);
  };
  return { counters, saw, reasonFor, crowd };
}

it("weighs nothing while fan-out is light, whatever celebrities post", () => {
  const { saw, reasonFor } = startRouter();
  saw({ key: 2, followers: 5_000_000 }, 10);
  expect(reasonFor(BUSY)).toBe("ordinary");
});

it("under heavy fan-out and few reads, pulls those who post again and again, and no others", () => {
  const { crowd, reasonFor } = startRouter();
  crowd();
  expect([BUSY, { key: 2, followers: 5_000 }].map(reasonFor)).toEqual(["cost", "ordinary"]);
});

it("goes on pushing them when reads far outweigh posts", () => {
  const { counters, crowd, reasonFor } = startRouter();
  crowd();
  counters.inboxHits = 1_000_000;
  expect(reasonFor(BUSY)).toBe("ordinary");
});
