import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { tokenSigner, tokenVerifier } from "../../src/auth/tokens.js";
import { retentionClock } from "../../src/engine/core/retention-clock.js";
import { openFanline } from "../../src/index.js";
import { SILENT } from "../../src/ports/logger.js";
import { describeOn, POSTGRES } from "../support/deployments.js";
import { tempFolder, waitUntil } from "../support/servers/process.js";

const DAY_MS = 24 * 3_600_000;
const YEAR_MS = 365 * DAY_MS;

afterEach(() => void vi.restoreAllMocks());

function settableClock() {
  const [clock, now] = [{ offsetMs: 0 }, Date.now];
  vi.spyOn(Date, "now").mockImplementation(() => now() + clock.offsetMs);
  return clock;
}

it("believes a jump back at once, and a jump ahead only after a day", () => {
  let [steadyMs, offsetMs] = [0, 10 * YEAR_MS];
  const warn = vi.fn();
  const clock = retentionClock(
    () => steadyMs + offsetMs,
    () => steadyMs,
    { ...SILENT, warn },
  );
  const after = (passedMs: number, jumpMs = 0) => {
    steadyMs += passedMs;
    offsetMs += jumpMs;
    return (clock() - steadyMs) / YEAR_MS;
  };
  expect([after(1, YEAR_MS), after(DAY_MS - 1), after(1, -YEAR_MS)]).toEqual([10, 10, 10]);
  expect([after(1, YEAR_MS), after(DAY_MS - 1), after(1)]).toEqual([10, 10, 11]);
  expect(after(1, -5 * YEAR_MS)).toBe(6);
  expect(warn).toHaveBeenCalledTimes(2);
});

it("keeps every post and notification through jumps, and reports the posts left in the future", async () => {
  const clock = settableClock();
  const [dataDir, logger] = [tempFolder("clock"), { ...SILENT, warn: vi.fn(), error: vi.fn() }];
  const feeds = await openFanline({ dataDir, logger });
  onTestFinished(() => feeds.close());
  await feeds.follow("ada", "bob");
  await vi.waitUntil(async () => (await feeds.notifications("bob")).items.length, 60_000);
  const { newer } = await feeds.timeline("ada");
  const postAt = (offsetMs: number, text: string) => {
    clock.offsetMs = offsetMs;
    return feeds.post({ author: "bob", text });
  };

  const ahead = await postAt(YEAR_MS, "ahead");
  await vi.waitUntil(() => logger.warn.mock.calls.join().includes("jumped ahead"), 60_000);
  await postAt(-YEAR_MS, "behind");
  await postAt(0, "right");
  const texts = async (options = {}) => (await feeds.timeline("ada", options)).items.map(({ text }) => text);
  expect(await texts()).toEqual(["ahead", "right", "behind"]);
  expect((await texts({ cursor: newer })).sort()).toEqual(["ahead", "behind", "right"]);
  expect((await texts({ order: "ranked" })).sort()).toEqual(["ahead", "behind", "right"]);
  expect((await feeds.notifications("bob")).items).toHaveLength(1);

  const other = await openFanline({ dataDir, logger });
  await waitUntil("a report", () => logger.error.mock.calls.length).finally(() => other.close());
  expect(logger.error.mock.calls[0][0].posts).toEqual([ahead.id]);
  await feeds.deletePost(ahead.id);
  logger.error.mockClear();
  await (await openFanline({ dataDir, logger })).close();
  expect(logger.error).not.toHaveBeenCalled();
  expect(await texts()).toEqual(["right", "behind"]);
});

it("refuses a token while the clock is past its expiry, and takes it again after", () => {
  const [clock, secret] = [settableClock(), "s".repeat(32)];
  const [token, verify] = [tokenSigner(secret)({ account: "ada" }), tokenVerifier(secret, 10_000)];
  expect(verify(token).account).toBe("ada");
  clock.offsetMs = YEAR_MS;
  expect(() => verify(token)).toThrow("expired");
  clock.offsetMs = 0;
  expect(verify(token).account).toBe("ada");
});

describeOn([POSTGRES], (deployment) => {
  it("deletes nothing early when a process starts under a clock that is ahead of the database's", async () => {
    const [site, clock] = [await deployment.fresh(), settableClock()];
    const logger = { ...SILENT, warn: vi.fn() };
    const feeds = await openFanline({ ...site, worker: false });
    onTestFinished(() => feeds.close());
    const notified = async () => (await feeds.notifications("bob")).items.length;
    const worker = await openFanline(site);
    await feeds.follow("ada", "bob");
    await waitUntil("the notification", notified);
    await worker.close();

    clock.offsetMs = YEAR_MS;
    const ahead = await openFanline({ ...site, logger });
    await waitUntil("its warning", () => logger.warn.mock.calls.join().includes("jumped ahead"));
    await ahead.close();
    clock.offsetMs = 0;
    expect(await notified()).toBe(1);
  });
});
