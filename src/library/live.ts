import type { Engine } from "../engine/engine.js";
import { live, type OpenStream } from "../engine/features/live/operation.js";
import { type Frame, type Sink, WAITING_BYTES } from "../engine/features/live/stream.js";
import type { FanlineError } from "../model/errors.js";
import type { AccountId } from "../model/inputs.js";
import { type LiveApi, type LiveEvent, type LiveOptions, toLiveEvent } from "../model/live.js";
import type { Principal } from "../model/principal.js";
import { withFields } from "../model/signature.js";

/** What a frame holds beside its JSON. */
const FRAME_BYTES = 200;

const bytesOf = ({ json }: Frame): number => FRAME_BYTES + json.length;

class Mailbox implements Sink {
  start: string | undefined;
  private readonly frames: Frame[] = [];
  private bytes = 0;
  private ended: { reason?: FanlineError } | undefined;
  private onFrame: (() => void) | undefined;
  private onDrain: (() => void) | undefined;

  send(frame: Frame): boolean {
    this.onFrame?.();
    this.frames.push(frame);
    this.bytes += bytesOf(frame);
    return this.bytes < WAITING_BYTES;
  }

  async drained(): Promise<void> {
    if (this.bytes < WAITING_BYTES || this.ended) return;
    await new Promise<void>((resolve) => {
      this.onDrain = resolve;
    });
  }

  beat(cursor: string): void {
    this.start ??= cursor;
  }

  /** With no reason, the consumer has had enough, and what is waiting is dropped. */
  end(reason?: FanlineError): void {
    this.ended = { reason };
    if (!reason) this.frames.length = 0;
    this.onFrame?.();
    this.onDrain?.();
  }

  /** Undefined at the end. */
  async take(): Promise<Frame | undefined> {
    if (this.frames.length === 0 && !this.ended) {
      this.onDrain?.();
      await new Promise<void>((resolve) => {
        this.onFrame = resolve;
      });
    }
    if (this.frames.length === 0 && this.ended?.reason) throw this.ended.reason;
    const frame = this.frames.shift();
    if (frame) this.bytes -= bytesOf(frame);
    return frame;
  }
}

export function liveMethods(engine: Engine, principal: Principal): LiveApi {
  return {
    async *live(account, { signal, ...options }: LiveOptions = {}): AsyncGenerator<LiveEvent, void> {
      if (signal?.aborted) return;
      const open = (await engine.call(
        live,
        principal,
        withFields(options, { account }, "options") as { account: AccountId },
      )) as OpenStream;
      const mailbox = new Mailbox();
      const close = await open(mailbox);
      const stop = (): void => {
        close();
        mailbox.end();
      };
      signal?.addEventListener("abort", stop);
      try {
        if (signal?.aborted) return;
        yield { type: "ready", cursor: mailbox.start as string };
        for (let frame = await mailbox.take(); frame; frame = await mailbox.take()) {
          yield toLiveEvent(frame.type, frame.cursor, frame.json) as LiveEvent;
        }
      } finally {
        signal?.removeEventListener("abort", stop);
        stop();
      }
    },
  };
}
