import type { JSX } from "preact";
import { Card, Problem, useAction } from "./parts.js";
import type { Client } from "./session.js";

export function FirstSteps({
  client,
  onView,
}: {
  client: Client;
  onView(account: string): void;
}): JSX.Element {
  const action = useAction();

  async function start(): Promise<void> {
    await client.follow("alice", "bob");
    // The read gives alice an inbox for the post to be pushed to.
    await client.timeline("alice");
    await client.post({ author: "bob", text: "Hello" });
    onView("alice");
  }

  return (
    <Card title="This database is empty. Here are three ways to start." class="first-steps">
      <ol>
        <li>
          <h3>Make a first timeline</h3>
          <p>alice follows bob, and bob says hello. An account exists from its first use.</p>
          <button type="button" class="primary" onClick={() => action.run(start)}>
            Create alice and bob
          </button>
        </li>
        <li>
          <h3>Bring your own data</h3>
          <p>
            Import CSV or JSON Lines, or write through the <a href="docs">HTTP API</a>.
          </p>
          <code>fanline import follows FILE</code>
        </li>
        <li>
          <h3>Watch a busy community</h3>
          <p>The demo has a scratch database of its own, and leaves this one alone.</p>
          <code>fanline demo</code>
        </li>
      </ol>
      <Problem text={action.problem} />
    </Card>
  );
}
