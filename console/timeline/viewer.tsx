import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Card, Problem, submitted, useAction } from "../parts.js";
import type { Client } from "../session.js";
import { PostItem } from "./post.js";
import { useTimeline } from "./use-timeline.js";

interface Props {
  client: Client;
  account: string;
  connected: boolean;
  onView(account: string): void;
}

function Feed({ client, account, connected, onView }: Props): JSX.Element {
  const action = useAction();
  const [live, setLive] = useState(true);
  const [revision, setRevision] = useState(0);
  const { loaded, problem, loadOlder } = useTimeline(client, account, live, revision);

  const post = submitted((text, form) =>
    action.run(async () => {
      await client.post({ author: account, text });
      form.reset();
      setLive(true);
    }),
  );
  const follow = submitted((other, form, button) =>
    action.run(async () => {
      await (button === "unfollow" ? client.unfollow(account, other) : client.follow(account, other));
      form.reset();
      setLive(true);
      // A stream tells of new posts, not of the old ones that a follow brings or takes.
      setRevision((count) => count + 1);
    }),
  );
  const older = (): void => {
    setLive(false);
    action.run(loadOlder);
  };

  return (
    <>
      <form class="row" onSubmit={post}>
        <input required autocomplete="off" aria-label="Text to post" placeholder={`Post as ${account}`} />
        <button type="submit" class="primary">
          Post
        </button>
      </form>
      <form class="row" onSubmit={follow}>
        <input required autocapitalize="none" aria-label="Account to follow" placeholder="Another account" />
        <button type="submit">Follow</button>
        <button type="submit" value="unfollow">
          Unfollow
        </button>
      </form>
      <Problem text={action.problem ?? problem} />
      <button
        type="button"
        class={`pill live ${live && connected ? "ok" : ""}`}
        onClick={() => setLive(!live)}
      >
        {live ? `${connected ? "Live" : "Waiting"} · pause` : "Paused · resume"}
      </button>
      <div class="feed">
        <ol aria-label="Posts">
          {loaded?.items.map((item) => (
            <PostItem key={item.id} client={client} reader={account} post={item} onView={onView} />
          ))}
        </ol>
        {loaded?.items.length === 0 && (
          <p class="empty">Nothing here yet. Post, or follow an account that has.</p>
        )}
        {loaded && loaded.next !== null && (
          <button type="button" class="older" onClick={older}>
            Older posts
          </button>
        )}
      </div>
    </>
  );
}

export function Viewer(props: Props): JSX.Element {
  const { account, onView } = props;
  return (
    <Card title="Timeline" class="viewer">
      <form class="row" onSubmit={submitted(onView)}>
        <AccountInput account={account} />
        <button type="submit">View</button>
      </form>
      {account ? (
        <Feed key={account} {...props} />
      ) : (
        <p class="empty">Name any account to see its timeline live, and how each post reached it.</p>
      )}
    </Card>
  );
}

/** Takes on a name that was chosen elsewhere, and otherwise leaves what is being typed alone. */
function AccountInput({ account }: { account: string }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    (input.current as HTMLInputElement).value = account;
  }, [account]);
  return (
    <input
      ref={input}
      required
      autocapitalize="none"
      spellcheck={false}
      aria-label="Account to view"
      placeholder="Any account"
    />
  );
}
