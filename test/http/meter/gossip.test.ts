import { beforeEach, expect, it, vi } from "vitest";
import { AccountCalls, IN_FLIGHT } from "../../../src/http/meter/account-calls.js";
import { Gossip, type Usage } from "../../../src/http/meter/gossip.js";

const SHARE = 0.1;

beforeEach(() => {
  vi.useFakeTimers();
  return () => void vi.useRealTimers();
});

/** One account, as each of a server's processes sees it. */
function processes(count: number) {
  const listeners = [];
  const told: Usage[][] = [];
  const all = Array.from({ length: count }, (_, id) => {
    const account = new AccountCalls(SHARE);
    const tell = (batch: Usage[]) => {
      told.push(batch);
      if (!each.dead) for (const [at, hear] of listeners.entries()) if (at !== id) hear(id, batch);
    };
    const gossip = new Gossip({ tell, listen: (hear) => listeners.push(hear) }, () => account);
    const each = {
      account,
      dead: false,
      refused: 0,
      /** Makes calls that stay in flight. */
      enter(calls: number) {
        gossip.watch("ann");
        for (let at = 0; at < calls; at++)
          account.enter({ bodyBytes: 0, start() {}, refuse: () => void each.refused++ }, performance.now());
      },
      /** Has this much work done, unless it is overdrawn. */
      work(ms: number) {
        if (account.isOverdrawn(performance.now())) return 0;
        gossip.watch("ann");
        account.charge(ms, performance.now());
        return ms;
      },
    };
    return each;
  });
  return { all, told };
}

it.each([1, 4])("gives one allowance of work to an account that calls %i of 4 processes", (reached) => {
  const { all } = processes(4);
  let workedMs = 0;
  for (let step = 0; step < 6_000; step++) {
    for (const each of all.slice(0, reached)) workedMs += each.work(5);
    vi.advanceTimersByTime(10);
  }
  // A minute's allowance, and seven seconds' worth at once.
  expect(workedMs / (SHARE * 67_000)).toBeCloseTo(1, 1);
});

it("has an account's calls timed everywhere once they were long anywhere", () => {
  const [one, other] = processes(2).all;
  one.work(0);
  one.account.suspect(500, performance.now());
  vi.advanceTimersByTime(100);
  expect(other.account.needsTiming(performance.now())).toBe(true);
});

it("says nothing of an account that has spent little", () => {
  const { all, told } = processes(2);
  all[0].work(1);
  vi.advanceTimersByTime(1_000);
  expect(told).toEqual([]);
});

it("counts calls in flight in all processes, lets each run one, and forgets a process that has died", async () => {
  const [one, other] = processes(2).all;
  one.enter(IN_FLIGHT.running + IN_FLIGHT.waiting - 10);
  await vi.advanceTimersByTimeAsync(5_000);
  other.enter(20);
  expect([one.refused, other.refused]).toEqual([0, 9]);
  expect(other.account.held()).toMatchObject({ running: 1, waiting: 10 });
  one.dead = true;
  await vi.advanceTimersByTimeAsync(2_000);
  expect(other.account.held()).toMatchObject({ running: IN_FLIGHT.running, waiting: 7 });
});
