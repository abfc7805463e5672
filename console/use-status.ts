import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../src/model/errors.js";
import { pause } from "../src/model/retry.js";
import type { Status } from "../src/model/status.js";
import { MEASURES, rateBetween } from "./measures.js";
import { type Client, refusalOf } from "./session.js";

const POLL_MS = 1_000;
const KEPT_SAMPLES = 300;
/** Rates are taken over this many polls, since other processes report less often than the console asks. */
const RATE_POLLS = 5;

export interface Sample {
  timeMs: number;
  /** By measure, then by line. Empty where the server did not answer. */
  values: (number | null)[][];
}

export interface Watch {
  /** The last that was heard. */
  status?: Status;
  samples: Sample[];
  /** Why the last poll failed. */
  lost?: string;
  refusal?: string;
}

export function useStatus(client: Client): Watch {
  const [watch, setWatch] = useState<Watch>({ samples: [] });
  useEffect(() => {
    const stop = new AbortController();
    let recent: Status[] = [];
    const record = (values: Sample["values"], news: Partial<Watch>): void =>
      setWatch(({ status, samples }) => ({
        status,
        samples: [...samples.slice(1 - KEPT_SAMPLES), { timeMs: Date.now(), values }],
        ...news,
      }));

    async function poll(): Promise<void> {
      try {
        const status = await client.status();
        const rate = recent[0] && status.status !== "down" && rateBetween(recent[0], status);
        recent = [...recent.slice(1 - RATE_POLLS), status];
        record(rate ? MEASURES.map(({ lines }) => lines.map(({ read }) => read(rate, status))) : [], {
          status,
        });
      } catch (error) {
        recent = [];
        record([], { lost: messageOf(error), refusal: refusalOf(error) });
      }
    }

    void (async (): Promise<void> => {
      for (; !stop.signal.aborted; await pause(POLL_MS, stop.signal)) await poll();
    })();
    return () => stop.abort();
  }, [client]);
  return watch;
}
