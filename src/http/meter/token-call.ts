import type { FastifyReply } from "fastify";
import { LIMITS } from "../../model/limits.js";
import type { AccountCalls, Entrant, Limit } from "./account-calls.js";
import { Call } from "./call.js";
import { PRICES } from "./prices.js";
import type { Refusals } from "./refusals.js";

/** A body past this size is timed from the start, as parsing it can take long. */
const QUICK_BODY_BYTES = 16 * 1024;
/** An answer up to this size leaves the process at once, read or not. */
const BUFFERED_BYTES = 64 * 1024;
/** An account's calls beyond so many at once are timed, though none has been slow yet. */
const QUICK_CALLS = 2;

/** One request with a token, from its headers to its answer, which is charged to the token's account. */
export class TokenCall extends Call implements Entrant {
  readonly bodyBytes: number;
  private stage: "waiting" | "started" | "handling" | "over" = "waiting";
  private startedAtMs = 0;

  constructor(
    private readonly reply: FastifyReply,
    private readonly account: AccountCalls,
    private readonly refusals: Refusals,
    private readonly proceed: () => void,
  ) {
    super(reply.request.raw);
    const { headers } = this.request;
    const declared = headers["transfer-encoding"] ? Infinity : Number(headers["content-length"] ?? 0);
    this.bodyBytes = Math.min(declared, LIMITS.requestBytes);
  }

  enter(nowMs: number): void {
    this.account.enter(this, nowMs);
    // Most calls are with their handler by now, which finishes them whatever their caller does.
    if (this.stage !== "waiting" && this.stage !== "started") return;
    const { request, reply } = this;
    const abandon = (): void => {
      if (this.stage === "started") this.finish(0);
      if (this.stage !== "waiting") return;
      this.stage = "over";
      this.charge(PRICES.failure);
      this.account.withdraw(this);
    };
    reply.raw.on("close", abandon);
    // A response that waits behind another on its connection is never told of a close, but its request is.
    if (!reply.raw.socket) request.on("close", () => request.socket.destroyed && abandon());
  }

  start(nowMs: number): void {
    const { account } = this;
    this.stage = "started";
    this.startedAtMs = nowMs;
    account.charge(PRICES.call, nowMs);
    this.timed =
      account.needsTiming(nowMs) || account.running > QUICK_CALLS || this.bodyBytes > QUICK_BODY_BYTES;
    this.proceed();
  }

  refuse(limit: Limit): void {
    this.stage = "over";
    this.refusals.send(this.reply, this.account, limit, this.bodyBytes);
  }

  override charge(ms: number): void {
    this.account.charge(ms, performance.now());
  }

  override restMs(): number {
    return this.account.restMs(performance.now());
  }

  override reasonToStop(): Error | undefined {
    const stopped = this.timed && this.reads && !this.account.mayGoOn(this, performance.now());
    return super.reasonToStop() ?? (stopped ? this.refusals.errorFor(this.account, "work") : undefined);
  }

  /** From here it keeps its place until it has stopped, or hanging up would be a way to start more. */
  override keep(): void {
    if (this.stage === "started") this.stage = "handling";
  }

  override finish(sentBytes: number): void {
    if (this.stage === "over") return;
    this.stage = "over";
    super.finish(sentBytes);
    const { account, reply } = this;
    const nowMs = performance.now();
    account.charge(sentBytes * (this.reads ? PRICES.sentByte : PRICES.storedByte), nowMs);
    account.suspect(nowMs - this.startedAtMs, nowMs);
    if (sentBytes > BUFFERED_BYTES && !reply.raw.closed && !this.request.socket.destroyed) {
      account.countUnread(sentBytes);
      reply.raw.once("close", () => account.countUnread(-sentBytes));
    }
    account.leave(this);
  }
}
