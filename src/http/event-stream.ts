import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { FastifyReply } from "fastify";
import { type Frame, type Sink, WAITING_BYTES } from "../engine/features/live/stream.js";
import { FanlineError } from "../model/errors.js";
import { LONGEST_TIMER_MS } from "../model/retry.js";
import { problemJson } from "./problem.js";

export const EVENT_STREAM_TYPE = "text/event-stream";

/** A client that has not taken what is waiting for it within this time is dropped. */
const STALL_MS = 10_000;
/** For a client to take the last of a stream that has ended. */
const FAREWELL_MS = 1_000;

const HEADERS = {
  "content-type": `${EVENT_STREAM_TYPE}; charset=utf-8`,
  // So that proxies neither keep, compress nor buffer it.
  "cache-control": "no-store, no-transform",
  "x-accel-buffering": "no",
  connection: "close",
};

const encoded = new WeakMap<Frame, Buffer>();

/** JSON has no line breaks, so it is always one `data` line. */
function bytesOf(frame: Frame): Buffer {
  let bytes = encoded.get(frame);
  if (!bytes) {
    bytes = Buffer.from(`id: ${frame.cursor}\nevent: ${frame.type}\ndata: ${frame.json}\n\n`);
    encoded.set(frame, bytes);
  }
  return bytes;
}

/** One reply as Server-Sent Events. Until the first beat it has sent nothing, and can still be an error. */
class EventStream implements Sink {
  private readonly response: ServerResponse;
  /** Watched in place of the response, which is never told of a close while it waits behind another. */
  private readonly socket: Socket;
  private expiry: NodeJS.Timeout | undefined;
  private release: (() => void) | undefined;
  private wake: (() => void) | undefined;
  private over = false;

  constructor(private readonly reply: FastifyReply) {
    this.response = reply.raw;
    this.socket = reply.request.raw.socket;
  }

  /** Holds an open stream until the client leaves, or until a time. */
  hold(close: () => void, untilMs: number | undefined): void {
    this.release = close;
    this.socket.once("close", () => this.finish());
    if (this.over || this.socket.destroyed) this.finish();
    else if (this.reply.request.method === "HEAD") this.end(new FanlineError("closed", "HEAD has no body"));
    else if (untilMs !== undefined) this.expireAt(untilMs);
  }

  send(frame: Frame): boolean {
    if (!this.over) this.response.write(bytesOf(frame));
    return this.response.writableLength < WAITING_BYTES;
  }

  async drained(): Promise<void> {
    const { response } = this;
    if (this.over || !response.writableNeedDrain) return;
    const stall = setTimeout(() => this.socket.destroy(), STALL_MS);
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      response.once("drain", resolve);
    });
    clearTimeout(stall);
  }

  /** The id is for `EventSource`, which takes it even with no event; parsers that do not can read the comment. */
  beat(cursor: string): void {
    const { reply, response } = this;
    if (!response.headersSent) {
      reply.hijack();
      response.writeHead(200, { ...(reply.getHeaders() as OutgoingHttpHeaders), ...HEADERS });
    }
    if (!this.over && !response.writableNeedDrain) response.write(`: at ${cursor}\nid: ${cursor}\n\n`);
  }

  end({ status, code, message: detail }: FanlineError): void {
    const { response } = this;
    if (this.over) return;
    this.finish();
    response.end(`event: end\ndata: ${problemJson({ status, code, detail })}\n\n`);
    setTimeout(() => this.socket.destroy(), FAREWELL_MS).unref();
  }

  private expireAt(untilMs: number): void {
    const leftMs = untilMs - Date.now();
    if (leftMs <= 0) this.end(new FanlineError("unauthorized", "The token has expired"));
    else this.expiry = setTimeout(() => this.expireAt(untilMs), Math.min(leftMs, LONGEST_TIMER_MS));
  }

  private finish(): void {
    this.over = true;
    clearTimeout(this.expiry);
    this.release?.();
    this.wake?.();
  }
}

/** The event streams of one server, which would otherwise hold up its shutdown. */
export class EventStreams {
  private readonly open = new Set<EventStream>();
  private closing = false;

  /** `start` opens the stream, and gives the function that closes it. */
  async serve(
    reply: FastifyReply,
    start: (sink: Sink) => Promise<() => void>,
    untilMs?: number,
  ): Promise<void> {
    const stream = new EventStream(reply);
    const close = await start(stream);
    this.open.add(stream);
    stream.hold(() => {
      this.open.delete(stream);
      close();
    }, untilMs);
    if (this.closing) this.closeAll();
  }

  closeAll(): void {
    this.closing = true;
    const reason = new FanlineError("closed", "The server is shutting down");
    for (const stream of this.open) stream.end(reason);
  }
}
