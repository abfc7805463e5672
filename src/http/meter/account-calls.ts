import { LIMITS } from "../../model/limits.js";
import { Allowance } from "./allowance.js";

/** What one account has in one server at once. */
export const IN_FLIGHT = {
  /** A call's cost is known only afterwards. These few cannot take all the connections to Postgres, or much memory. */
  running: 4,
  /** Beyond these a call is refused. The rest wait with their bodies unread, and so hold little memory. */
  waiting: 250,
  waitingIfHeavy: 25,
  /** The bodies of the calls that run. */
  bodyBytes: LIMITS.requestBytes,
  /** Answers that it has yet to read, beyond which no more of its calls start. */
  unreadBytes: 2 * LIMITS.pageBytes,
} as const;

/** Which limit a call met: its account has had too much work done, or has too many calls in flight. */
export type Limit = "work" | "calls";

/** What an account has in flight. */
export type Held = Record<"running" | "waiting" | "bodyBytes" | "unreadBytes", number>;

const NOTHING: Held = { running: 0, waiting: 0, bodyBytes: 0, unreadBytes: 0 };

export function isAny({ running, waiting, unreadBytes }: Held): boolean {
  return running + waiting + unreadBytes > 0;
}

export interface Entrant {
  readonly bodyBytes: number;
  start(nowMs: number): void;
  refuse(limit: Limit): void;
}

/** One account's calls. They start in the order they came, as fast as its allowance lets them. */
export class AccountCalls extends Allowance {
  running = 0;
  /** The price of the refusals that are being held back, and their number. */
  readonly refusals = { priceMs: 0, count: 0 };
  private waiting: Set<Entrant> | undefined;
  private bodyBytes = 0;
  private unreadBytes = 0;
  private spared: Entrant | undefined;
  /** In the server's other processes, when they last said. */
  private elsewhere: Held = NOTHING;
  private wakeup: NodeJS.Timeout | undefined;

  /** Starts the call or refuses it, now or later. */
  enter(call: Entrant, nowMs: number): void {
    const waiting = this.waiting?.size ?? 0;
    if (this.isOverdrawn(nowMs)) call.refuse("work");
    else if (waiting === 0 && this.hasRoomFor(call, nowMs) && this.restMs(nowMs) === 0)
      this.start(call, nowMs);
    else if (
      waiting + this.elsewhere.waiting >=
      (this.isHeavy(nowMs) ? IN_FLIGHT.waitingIfHeavy : IN_FLIGHT.waiting)
    )
      call.refuse("calls");
    else {
      this.waiting ??= new Set();
      this.waiting.add(call);
      this.advanceIn(this.restMs(nowMs));
    }
  }

  /** For a call that waits, and whose caller has gone. */
  withdraw(call: Entrant): void {
    if (this.waiting?.delete(call)) this.advanceIn(0);
  }

  /** For a call that was started. */
  leave(call: Entrant): void {
    this.running--;
    this.bodyBytes -= call.bodyBytes;
    if (this.spared === call) this.spared = undefined;
    this.advanceIn(0);
  }

  /** Counts an answer as unread or, given its bytes negated, as read. */
  countUnread(bytes: number): void {
    this.unreadBytes += bytes;
    this.advanceIn(0);
  }

  held(): Held {
    const { running, bodyBytes, unreadBytes } = this;
    return { running, waiting: this.waiting?.size ?? 0, bodyBytes, unreadBytes };
  }

  /** Counts what another process holds or, with a sign of -1, takes that back. */
  countElsewhere(held: Held, sign: 1 | -1): void {
    const sum = { ...this.elsewhere };
    for (const key of Object.keys(sum) as (keyof Held)[]) sum[key] += sign * held[key];
    this.elsewhere = sum;
    this.advanceIn(0);
  }

  /** Once it is overdrawn only one running call goes on, so that even a call that costs a whole burst can succeed. */
  mayGoOn(call: Entrant, nowMs: number): boolean {
    if (!this.isOverdrawn(nowMs)) return true;
    this.spared ??= call;
    return this.spared === call;
  }

  override isSettled(nowMs: number): boolean {
    const held = this.running + (this.waiting?.size ?? 0) + this.unreadBytes + this.refusals.count;
    return held === 0 && !isAny(this.elsewhere) && super.isSettled(nowMs);
  }

  private hasRoomFor({ bodyBytes }: Entrant, nowMs: number): boolean {
    const { elsewhere } = this;
    if (this.unreadBytes + elsewhere.unreadBytes >= IN_FLIGHT.unreadBytes) return false;
    // Each process may run one, or a queue in another would keep this one's calls waiting for ever.
    if (this.running === 0) return true;
    return (
      this.running + elsewhere.running < (this.isHeavy(nowMs) ? 1 : IN_FLIGHT.running) &&
      this.bodyBytes + elsewhere.bodyBytes + bodyBytes <= IN_FLIGHT.bodyBytes
    );
  }

  private start(call: Entrant, nowMs: number): void {
    this.running++;
    this.bodyBytes += call.bodyBytes;
    call.start(nowMs);
  }

  /** Never at once, as a call that fails as it starts would start the next from within itself. */
  private advanceIn(waitMs: number): void {
    if (!this.waiting?.size) return;
    if (waitMs === 0) queueMicrotask(() => this.advance());
    else {
      this.wakeup ??= setTimeout(() => {
        this.wakeup = undefined;
        this.advance();
      }, waitMs);
    }
  }

  private advance(): void {
    for (const call of this.waiting ?? []) {
      const nowMs = performance.now();
      const overdrawn = this.isOverdrawn(nowMs);
      if (!overdrawn && !this.hasRoomFor(call, nowMs)) return;
      if (!overdrawn && this.restMs(nowMs) > 0) {
        this.advanceIn(this.restMs(nowMs));
        return;
      }
      this.waiting?.delete(call);
      if (overdrawn) call.refuse("work");
      else this.start(call, nowMs);
    }
  }
}
