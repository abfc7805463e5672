import type { FastifyReply } from "fastify";
import type { Requests } from "../../engine/features/operators/requests.js";
import { RateLimitError, sendProblem } from "../problem.js";
import type { AccountCalls, Limit } from "./account-calls.js";
import { PRICES } from "./prices.js";

const DETAILS: Record<Limit, string> = {
  work: "This account's calls have taken more than their share of the server's work",
  calls: "This account has too many calls in progress",
};

/** The part of a process's time that one account's refusals may take. */
const SHARE = 0.02;
/** Within what clients wait for an answer, and a server for its requests as it shuts down. */
const LONGEST_HOLD_MS = 5_000;
/** For one account. Past this many, a refusal is a closed connection. */
const MOST_HELD = 4_000;

/**
 * Answers 429, but not at once: the more refusals an account has coming, the longer each is held back. A caller that
 * ignores `Retry-After` and asks again then goes round slowly, on however many connections.
 */
export class Refusals {
  constructor(private readonly limited: Requests["limited"]) {}

  /** For a call that is stopped part of the way. */
  errorFor(account: AccountCalls, limit: Limit): RateLimitError {
    this.limited[limit]++;
    return new RateLimitError(DETAILS[limit], account.retryAfterSeconds(performance.now()));
  }

  send(reply: FastifyReply, account: AccountCalls, limit: Limit, bodyBytes: number): void {
    const { refusals: held } = account;
    this.limited[limit]++;
    if (held.count >= MOST_HELD) {
      reply.request.raw.socket.destroy();
      return;
    }
    // The body has to be read all the same, and thrown away.
    const priceMs = PRICES.call + bodyBytes * PRICES.sentByte;
    // An account that is overdrawn is charged no further, so that its `Retry-After` holds.
    if (limit === "calls") account.charge(PRICES.call, performance.now());
    held.count++;
    held.priceMs += priceMs;
    const release = (): void => {
      clearTimeout(timer);
      reply.raw.off("close", release);
      held.count--;
      held.priceMs -= priceMs;
    };
    const timer = setTimeout(
      () => {
        release();
        reply.header("retry-after", account.retryAfterSeconds(performance.now()));
        sendProblem(reply, { status: 429, code: "rate_limited", detail: DETAILS[limit] });
      },
      Math.min(LONGEST_HOLD_MS, held.priceMs / SHARE),
    );
    reply.raw.on("close", release);
  }
}
