import type { z } from "zod";
import { decodeCursor, stepIn } from "../../../model/cursor.js";
import { FanlineError } from "../../../model/errors.js";
import type { liveOptionsSchema } from "../../../model/inputs.js";
import { HEARTBEAT_MS } from "../../../model/live.js";
import type { Principal } from "../../../model/principal.js";
import type { Background } from "../../core/background.js";
import { toPostQuery } from "../../core/lists/post-query.js";
import type { Uses } from "../../core/services.js";
import { Hub } from "./hub.js";
import { type Progress, type Sink, Stream, through } from "./stream.js";

/** In one server, so that one user cannot take all its streams. */
export const STREAMS_PER_TOKEN_ACCOUNT = 20;

export function tooManyStreams(): FanlineError {
  const detail = `This account has ${STREAMS_PER_TOKEN_ACCOUNT} live streams open; close one first`;
  return new FanlineError("rate_limited", detail);
}

const IDLE_MS = 60_000;

const shutDown = (): FanlineError => new FanlineError("closed", "Fanline has been closed");

function startOf(cursor: string | null | undefined): Progress | undefined {
  if (cursor === null || cursor === undefined) return undefined;
  const { kind, place } = decodeCursor(cursor, "olderPosts");
  if (kind === "newer") return { position: Number(place), step: stepIn(cursor) };
  throw new FanlineError(
    "invalid_cursor",
    "cursor must be a page's `newer`, or the id of an event, not a `next`",
  );
}

/** The open live streams. While there are none, nothing is read or kept for them. */
export class Streams {
  private readonly streams = new Map<Stream, { started: boolean }>();
  private readonly tokenStreams = new Map<string, number>();
  private running: { hub: Hub; heartbeat: NodeJS.Timeout } | undefined;
  private looping = false;

  constructor(
    private readonly services: Uses<"store" | "settings" | "logger" | "log" | "readings">,
    private readonly background: Background,
  ) {
    background.signal.addEventListener("abort", () => {
      for (const stream of this.streams.keys()) this.end(stream, shutDown());
    });
  }

  /** How many are open. */
  get count(): number {
    return this.streams.size;
  }

  /** Resolves, after the sink's first beat, to the function that closes the stream. If it rejects, nothing was sent. */
  async open(
    principal: Principal,
    name: string,
    options: z.output<typeof liveOptionsSchema>,
    sink: Sink,
  ): Promise<() => void> {
    const token = principal.kind === "account" ? principal : undefined;
    const [start, query] = [startOf(options.cursor), toPostQuery({ ...options, cursor: undefined })];
    // A mark from before a restart of the database would look like a restore.
    if (!this.running) await this.services.log.catchUp();
    this.requireRoom(name, token !== undefined);
    const hub = this.start();
    const stream = new Stream(name, query, sink, hub.history, token);
    const entry = { started: false };
    this.streams.set(stream, entry);
    if (token) this.countToken(name, 1);
    try {
      await hub.loadRules(stream);
      if (stream.closed) throw shutDown();
    } catch (error) {
      this.close(stream);
      throw error;
    }
    stream.jump(start ?? through(stream.rulesAt));
    entry.started = true;
    sink.beat(hub.cursorOf(stream));
    void hub.catchUp(stream, false);
    return () => this.close(stream);
  }

  private requireRoom(account: string, byToken: boolean): void {
    if (this.background.signal.aborted) throw shutDown();
    if (byToken && (this.tokenStreams.get(account) ?? 0) >= STREAMS_PER_TOKEN_ACCOUNT) throw tooManyStreams();
    const { maxStreams } = this.services.settings;
    if (this.count < maxStreams) return;
    throw new FanlineError("overloaded", `This process holds all the ${maxStreams} live streams that it may`);
  }

  private start(): Hub {
    this.running ??= {
      hub: new Hub(this.services, (stream, reason) => this.end(stream, reason)),
      heartbeat: setInterval(() => this.beat(), HEARTBEAT_MS),
    };
    if (!this.looping) {
      const step = async (): Promise<boolean | undefined> => this.running?.hub.step();
      this.background.run({
        name: "serving live streams",
        restMs: IDLE_MS,
        wakeup: this.services.log.moved,
        step,
      });
      this.looping = true;
    }
    return this.running.hub;
  }

  private beat(): void {
    const hub = this.running?.hub;
    for (const [stream, { started }] of this.streams)
      if (hub && started) stream.sink.beat(hub.cursorOf(stream));
  }

  private end(stream: Stream, reason: FanlineError): void {
    const started = this.streams.get(stream)?.started;
    this.close(stream);
    if (started) stream.sink.end(reason);
  }

  private close(stream: Stream): void {
    if (!this.streams.delete(stream)) return;
    if (stream.token) this.countToken(stream.account, -1);
    stream.closed = true;
    stream.roster?.remove(stream);
    if (this.count > 0) return;
    clearInterval(this.running?.heartbeat);
    this.running = undefined;
  }

  private countToken(account: string, step: 1 | -1): void {
    const count = (this.tokenStreams.get(account) ?? 0) + step;
    if (count > 0) this.tokenStreams.set(account, count);
    else this.tokenStreams.delete(account);
  }
}
