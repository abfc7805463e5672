import { createParser } from "eventsource-parser";
import { FanlineError, messageOf } from "../model/errors.js";
import { HEARTBEAT_MS, type LiveApi, type LiveEvent, type LiveOptions, toLiveEvent } from "../model/live.js";
import { backoffMs, pause } from "../model/retry.js";
import CALLS from "./calls.js";
import { fillPath, query } from "./encode.js";
import { type ClientOptions, createConnector, problemIn } from "./transport.js";

/** Two heartbeats missed, with time to spare. */
const SILENCE_MS = 2.5 * HEARTBEAT_MS;
/** A connection that lasted this long has ended a run of failures. */
const STEADY_MS = 5_000;
const BEAT = "at ";

type Beat = { type: "beat"; cursor: string };

/** One connection's events. It always ends by throwing. */
async function* eventsIn(
  body: ReadableStream<Uint8Array<ArrayBuffer>>,
  drop: (reason: Error) => void,
): AsyncGenerator<LiveEvent | Beat> {
  const parsed: (LiveEvent | Beat | FanlineError | undefined)[] = [];
  const parser = createParser({
    onEvent: ({ event, id = "", data }) =>
      parsed.push(event === "end" ? problemIn(data) : toLiveEvent(event, id, data)),
    onComment(comment) {
      if (comment.startsWith(BEAT)) parsed.push({ type: "beat", cursor: comment.slice(BEAT.length) });
    },
  });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const silence = setTimeout(() => drop(new Error("The stream went silent")), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(silence));
    if (done) throw new Error("The stream was cut off");
    parser.feed(value);
    for (const event of parsed.splice(0)) {
      if (event instanceof FanlineError) throw event;
      if (event) yield event;
    }
  }
}

function isFinal({ status, code, cause }: FanlineError, wasOpen: boolean): boolean {
  // A token that expired is renewed, if it can be, by the next request; a callback that failed may work next time.
  if (code === "unauthorized") return !wasOpen && cause === undefined;
  return status < 500 && code !== "rate_limited";
}

/** A stream that cannot be opened rejects, as any call does. One that has been open reconnects until it is aborted. */
export function liveMethods(options: ClientOptions): LiveApi {
  const connect = createConnector(options);
  return {
    async *live(account, { signal, cursor, ...filters }: LiveOptions = {}): AsyncGenerator<LiveEvent, void> {
      const [route] = fillPath(CALLS.live.route.replace("GET ", ""), { account });
      let everOpen = false;
      for (let failures = 0; !signal?.aborted; await pause(backoffMs(failures++), signal)) {
        const connection = new AbortController();
        const drop = (reason?: unknown): void => connection.abort(reason);
        signal?.addEventListener("abort", drop);
        let readyAtMs: number | undefined;
        try {
          const body = await connect(route + query({ ...filters, cursor }), connection);
          for await (const event of eventsIn(body, drop)) {
            if (signal?.aborted) return;
            cursor = event.cursor;
            if (event.type !== "beat") yield event;
            else if (readyAtMs === undefined) {
              readyAtMs = performance.now();
              everOpen = true;
              yield { type: "ready", cursor };
            }
          }
        } catch (error) {
          if (signal?.aborted) return;
          if (error instanceof FanlineError && (!everOpen || isFinal(error, readyAtMs !== undefined)))
            throw error;
          if (!everOpen) throw new FanlineError("unavailable", messageOf(error), { cause: error });
        } finally {
          signal?.removeEventListener("abort", drop);
          drop();
        }
        if (readyAtMs !== undefined && performance.now() - readyAtMs > STEADY_MS) failures = 0;
      }
    },
  };
}
