import { setImmediate } from "node:timers/promises";
import { FanlineError } from "../../src/model/errors.js";
import type { InboxCache, Inboxes, ReaderState } from "../../src/ports/inbox-cache.js";
import type { Queue } from "../../src/ports/queue.js";
import type { Store } from "../../src/ports/store.js";
import { gate } from "./queues.js";

type Names<Port extends string, Methods> = `${Port}.${keyof Methods & string}`;
type StorePart = "log" | "accounts" | "posts" | "backlog" | "leases" | "erasures";

/** A method of a port. */
export type Point =
  | { [Part in StorePart]: Names<Part, Store[Part]> }[StorePart]
  | Names<"inboxes", Inboxes>
  | "store.write"
  | "lease.fill"
  | "pass.seal"
  | "cache.holds"
  | "queue.publish";

/** Whether the real call has run yet. */
export type When = "before" | "after";

export interface Hold {
  /** Resolves when a call is being held. */
  reached: Promise<void>;
  release(): void;
}

interface Rule {
  point: Point;
  when: When;
  times: number;
  only?(args: unknown[]): boolean;
  act(): Promise<void>;
  release?(): void;
}

type Reach = Partial<Pick<Rule, "times" | "only">>;

/** The state as it is now. Process memory hands out live objects, which later pushes would change. */
function copyOf({ builtAt, sources, inbox }: ReaderState): ReaderState {
  return {
    builtAt,
    sources,
    inbox: { ids: inbox.ids.slice(0, inbox.size), size: inbox.size, floor: inbox.floor },
  };
}

/** Stands between one engine and its real ports, to record calls and to hold, fail or repeat them. */
export class Tap {
  calls: { point: Point; args: unknown[] }[] = [];
  /** How many calls it has failed. */
  failures = 0;
  copiesStates = true;
  /** The real inboxes of the latest epoch. */
  inboxes: Inboxes | undefined;
  private rules: Rule[] = [];
  private readonly running = new Set<Promise<unknown>>();
  private started = 0;
  private readonly deliveries: (() => Promise<unknown>)[] = [];

  /** Holds the next call, or the next `times`, until released. */
  hold(point: Point, when: When, reach: Reach = {}): Hold {
    const [reached, released] = [gate(), gate()];
    const act = (): Promise<void> => {
      reached.open();
      return released.opened;
    };
    const release = (): void => {
      this.rules = this.rules.filter((rule) => rule.act !== act);
      released.open();
    };
    this.rules.push({ point, when, times: 1, ...reach, act, release });
    return { reached: reached.opened, release };
  }

  /** Fails the next call, or the next `times`, as an outage would. */
  fail(point: Point, when: When, { error, ...reach }: Reach & { error?: Error } = {}): void {
    const act = async (): Promise<void> => {
      this.failures++;
      throw error ?? new FanlineError("unavailable", `${point} is out`);
    };
    this.rules.push({ point, when, times: 1, ...reach, act });
  }

  /** Releases every hold but the one spared, and cancels every failure that is yet to come. */
  clear(spared?: Hold): void {
    const isSpared = (rule: Rule): boolean => spared !== undefined && rule.release === spared.release;
    for (const rule of this.rules) if (!isSpared(rule)) rule.release?.();
    this.rules = this.rules.filter(isSpared);
  }

  /** Makes every push and drop so far again, the latest first. */
  async redeliver(): Promise<void> {
    for (const again of this.deliveries.toReversed()) await again();
  }

  argsOf(point: Point): unknown[][] {
    return this.calls.filter((call) => call.point === point).map(({ args }) => args);
  }

  /** Resolves when the engine has gone as far as it can without a timer or a release. */
  async quiet(): Promise<void> {
    for (let idleTurns = 0; idleTurns < 3; ) {
      const { started } = this;
      await Promise.allSettled(this.running);
      await setImmediate();
      idleTurns = started === this.started && this.running.size === 0 ? idleTurns + 1 : 0;
    }
  }

  store(real: Store): Store {
    const tapped = <Part extends StorePart>(from: Pick<Store, Part>, parts: Part[]) =>
      Object.fromEntries(
        parts.map((part) => [
          part,
          new Proxy(from[part], {
            get:
              (target, method: string) =>
              (...args: unknown[]) =>
                this.pass(`${part}.${method}` as Point, args, () =>
                  Reflect.apply(Reflect.get(target, method) as () => Promise<unknown>, target, args),
                ),
          }),
        ]),
      );
    return Object.assign(Object.create(real), {
      ...tapped(real, ["log", "accounts", "posts", "backlog", "leases", "erasures"]),
      catchUp: tapped(real.catchUp, ["log", "backlog", "erasures"]),
      write: (work: Parameters<Store["write"]>[0]) => this.pass("store.write", [], () => real.write(work)),
    });
  }

  cache(real: InboxCache): InboxCache {
    return {
      shared: real.shared,
      newMark: (database) => real.newMark(database),
      holds: (epoch) => this.pass("cache.holds", [epoch], () => real.holds(epoch)),
      check: () => real.check(),
      inboxes: (epoch) => this.tapInboxes(real.inboxes(epoch)),
      close: () => real.close(),
    };
  }

  queue(real: Queue): Queue {
    return {
      // Not through `pass`, or `quiet` would wait on the broker.
      publish: async (messages) => {
        await this.meet("queue.publish", "before", [messages]);
        await real.publish(messages);
        await this.meet("queue.publish", "after", [messages]);
      },
      consume: (handle) => real.consume(handle),
      check: () => real.check(),
      close: () => real.close(),
    };
  }

  private tapInboxes(real: Inboxes): Inboxes {
    this.inboxes = real;
    const deliver = <Result>(
      point: Point,
      args: unknown[],
      run: (to) => Promise<Result>,
      to,
    ): Promise<Result> =>
      this.pass(point, args, () => {
        this.deliveries.push(() => run(real));
        return run(to);
      });
    const writesTo = (target) => ({
      push: (deliveries) => deliver("inboxes.push", [deliveries], (to) => to.push(deliveries), target),
      drop: (readers, position) =>
        deliver("inboxes.drop", [readers], (to) => to.drop(readers, position), target),
    });
    return {
      get empty() {
        return real.empty;
      },
      read: (reader, depth, peek) =>
        this.pass("inboxes.read", [reader], async () => {
          const state = await real.read(reader, depth, peek);
          return state && this.copiesStates ? copyOf(state) : state;
        }),
      open: async (reader) => {
        const lease = await this.pass("inboxes.open", [reader], () => real.open(reader));
        return { fill: (state) => this.pass("lease.fill", [reader], () => lease.fill(state)) };
      },
      ...writesTo(real),
      pass: () => {
        const pass = real.pass();
        return {
          get empty() {
            return pass.empty;
          },
          ...writesTo(pass),
          seal: () => this.pass("pass.seal", [], () => pass.seal()),
        };
      },
    };
  }

  private async pass<Result>(point: Point, args: unknown[], run: () => Promise<Result>): Promise<Result> {
    this.calls.push({ point, args });
    await this.meet(point, "before", args);
    this.started++;
    const call = run();
    this.running.add(call);
    const result = await call.finally(() => this.running.delete(call));
    await this.meet(point, "after", args);
    return result;
  }

  private meet(point: Point, when: When, args: unknown[]): Promise<void> | undefined {
    const rule = this.rules.find(
      (rule) => rule.point === point && rule.when === when && rule.times > 0 && (rule.only?.(args) ?? true),
    );
    if (!rule) return undefined;
    rule.times--;
    return rule.act();
  }
}

/** Starts a read, and gives the function that lets it finish. */
export async function heldAt<Result>(
  { tap }: { tap: Tap },
  point: Point,
  when: When,
  read: () => Promise<Result>,
) {
  const hold = tap.hold(point, when);
  const reading = read();
  await hold.reached;
  return (): Promise<Result> => {
    hold.release();
    return reading;
  };
}
