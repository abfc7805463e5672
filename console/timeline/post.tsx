import pLimit from "p-limit";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Explanation, Post } from "../../src/client/index.js";
import { pause } from "../../src/model/retry.js";
import { moment } from "../format.js";
import { Avatar } from "../parts.js";
import type { Client } from "../session.js";

/** A post that no worker has come to yet is asked about again, after each of these. */
const WAITS_MS = [0, 200, 1_000, 3_000, 10_000, 30_000];
/** However fast posts arrive, the browser keeps connections free for the rest of the console. */
const inTurn = pLimit(2);

const VIA: Record<NonNullable<Explanation["via"]>, string> = {
  inbox: "written to this inbox",
  author_index: "merged in when read",
  waiting: "fan-out has yet to come to it",
  rebuild: "fetched when the inbox was built",
  database: "read from the database",
};

function useExplanation(client: Client, reader: string, post: string): Explanation | undefined {
  const [explanation, setExplanation] = useState<Explanation>();
  useEffect(() => {
    const stop = new AbortController();
    void (async (): Promise<void> => {
      for (const waitMs of WAITS_MS) {
        await pause(waitMs, stop.signal);
        // A failure is tried again. The dashboard is what reports a lost connection.
        const answer = await inTurn(() =>
          stop.signal.aborted ? undefined : client.explain(reader, post),
        ).catch(() => undefined);
        if (!answer) continue;
        setExplanation(answer);
        if (answer.via !== "waiting") return;
      }
    })();
    return () => stop.abort();
  }, [client, reader, post]);
  return explanation;
}

function Content({ post }: { post: Post }): JSX.Element {
  return (
    <>
      {post.text && <p dir="auto">{post.text}</p>}
      {!post.text && post.data !== undefined && <pre>{JSON.stringify(post.data)}</pre>}
      {post.original && (
        <blockquote>
          <bdi>{post.original.author}</bdi>
          <Content post={post.original} />
        </blockquote>
      )}
    </>
  );
}

interface Props {
  client: Client;
  reader: string;
  post: Post;
  onView(account: string): void;
}

export function PostItem({ client, reader, post, onView }: Props): JSX.Element {
  const explanation = useExplanation(client, reader, post.id);
  const notes = [post.type, post.replyTo && "reply", post.repostOf && "repost", post.editedAt && "edited"];
  return (
    <li class="post">
      <Avatar account={post.author} />
      <div>
        <header>
          <button type="button" class="name" title={post.author} onClick={() => onView(post.author)}>
            <bdi>{post.author}</bdi>
          </button>
          <time class="quiet" dateTime={post.createdAt}>
            {moment(post.createdAt)}
          </time>
        </header>
        <Content post={post} />
        <footer class="quiet" title={explanation?.detail}>
          {explanation?.route && (
            <span class={`pill ${explanation.route === "pushed" ? "push" : "pull"}`}>
              {explanation.route}
            </span>
          )}
          {[explanation?.via ? VIA[explanation.via] : explanation?.detail, ...notes]
            .filter(Boolean)
            .join(" · ")}
        </footer>
      </div>
    </li>
  );
}
