import { useEffect, useRef, useState } from "preact/hooks";
import type { Post } from "../../src/client/index.js";
import { FanlineError, messageOf } from "../../src/model/errors.js";
import { LIMITS } from "../../src/model/limits.js";
import type { LiveEvent } from "../../src/model/live.js";
import { pause } from "../../src/model/retry.js";
import type { Client } from "../session.js";

/** While it is live, older posts than these fall off the end. */
const LIVE_POSTS = 60;
const OLDER_POSTS = 20;
const RETRY_MS = 2_000;

export interface Loaded {
  items: Post[];
  /** Null at the end, and undefined once posts have fallen off, when the cursor no longer joins on. */
  next: string | null | undefined;
}

function applyEvent(loaded: Loaded, event: LiveEvent): Loaded {
  const { items, next } = loaded;
  if (event.type === "delete") return { next, items: items.filter(({ id }) => id !== event.id) };
  if (event.type === "edit")
    return { next, items: items.map((old) => (old.id === event.post.id ? event.post : old)) };
  if (event.type !== "post" || items.some(({ id }) => id === event.post.id)) return loaded;
  const at = items.findIndex(({ createdAt }) => createdAt <= event.post.createdAt);
  // A backdated post may belong on a page that is not loaded.
  if (at < 0 && next !== null) return loaded;
  const grown = items.toSpliced(at < 0 ? items.length : at, 0, event.post);
  return grown.length > LIVE_POSTS
    ? { items: grown.slice(0, LIVE_POSTS), next: undefined }
    : { items: grown, next };
}

export interface Timeline {
  loaded: Loaded | undefined;
  problem: string | undefined;
  /** For a timeline that is not live. */
  loadOlder(): Promise<void>;
}

/** Loads afresh whenever it goes live, or `revision` changes. */
export function useTimeline(client: Client, account: string, live: boolean, revision: number): Timeline {
  const [loaded, setLoaded] = useState<Loaded>();
  const [problem, setProblem] = useState<string>();
  const loads = useRef(0);

  useEffect(() => {
    if (!live) return;
    loads.current++;
    const stop = new AbortController();
    const { signal } = stop;

    async function follow(): Promise<void> {
      const page = await client.timeline(account);
      if (signal.aborted) return;
      setLoaded(page);
      setProblem(undefined);
      for await (const event of client.live(account, { cursor: page.newer, signal })) {
        if (event.type === "reset") return;
        setLoaded((shown) => applyEvent(shown ?? page, event));
      }
    }

    void (async (): Promise<void> => {
      for (; !signal.aborted; await pause(RETRY_MS, signal)) {
        try {
          await follow();
        } catch (error) {
          setProblem(messageOf(error));
          if (error instanceof FanlineError && error.code === "invalid_input") return;
        }
      }
    })();
    return () => stop.abort();
  }, [client, account, live, revision]);

  async function loadOlder(): Promise<void> {
    const { items = [], next: cursor } = loaded ?? {};
    const limit = Math.min(LIMITS.pageItems, OLDER_POSTS + (cursor ? 0 : items.length));
    const load = loads.current;
    const page = await client.timeline(account, { cursor, limit });
    if (load !== loads.current) return;
    setLoaded({ items: cursor ? [...items, ...page.items] : page.items, next: page.next });
  }

  return { loaded, problem, loadOlder };
}
