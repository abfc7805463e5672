import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Decision, Route } from "../src/model/routing.js";
import type { HeavyAuthor } from "../src/model/status.js";
import { short, whole } from "./format.js";
import { Avatar, Card, Problem, useAction } from "./parts.js";
import type { Client } from "./session.js";

const REASONS: Record<Decision["reason"], string> = {
  ordinary: "Within the threshold",
  strategy: "The strategy sends everyone this way",
  pinned: "An operator chose this route",
  celebrity: "More followers than the threshold",
  prolific: "Posts too fast, to too many, for pushing to pay",
  cost: "Its followers read too seldom for pushing to pay",
  backlog: "Over the lowered threshold, while fan-out catches up",
};

interface Props {
  client: Client;
  authors: HeavyAuthor[];
  onView(account: string): void;
}

export function Authors({ client, authors, onView }: Props): JSX.Element {
  const action = useAction();
  // The order holds still under a pointer or the focus, or a click could pin the wrong author.
  const [held, setHeld] = useState<HeavyAuthor[]>();
  const rows = held?.map((row) => authors.find(({ account }) => account === row.account) ?? row) ?? authors;
  const hold = (): void => setHeld(rows);
  const release = ({ currentTarget }: Event): void => {
    if (!(currentTarget as Element).matches(":hover, :has(:focus-visible)")) setHeld(undefined);
  };

  function pinButton({ account, route, reason }: HeavyAuthor, to: Route): JSX.Element {
    const pressed = reason === "pinned" && route === to;
    return (
      <button
        type="button"
        aria-pressed={pressed}
        aria-label={`Pin ${account} to ${to}`}
        onClick={() => action.run(() => (pressed ? client.unpin(account) : client.pin(account, to)))}
      >
        {to}
      </button>
    );
  }

  return (
    <Card
      title="Heaviest authors"
      class="authors"
      aside={<span class="quiet">by what pushing would cost</span>}
    >
      <Problem text={action.problem} />
      {rows.length === 0 ? (
        <p class="empty">Authors appear here as they post.</p>
      ) : (
        <table onPointerEnter={hold} onPointerLeave={release} onFocusIn={hold} onFocusOut={release}>
          <thead>
            <tr>
              <th>Author</th>
              <th class="number">Followers</th>
              <th class="number wide">Posts/min</th>
              <th class="route">Route</th>
              <th class="pins">Pin to</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((author) => (
              <tr key={author.account}>
                <th scope="row">
                  <button
                    type="button"
                    class="name"
                    title={author.account}
                    onClick={() => onView(author.account)}
                  >
                    <Avatar account={author.account} />
                    <bdi>{author.account}</bdi>
                  </button>
                </th>
                <td class="number">{whole(author.followers)}</td>
                <td class="number wide">{short(Math.round(author.postsPerMinute * 10) / 10)}</td>
                <td class="route" title={REASONS[author.reason]}>
                  <span class={`pill ${author.route}`}>{author.route}</span>{" "}
                  <span class="quiet">{author.reason}</span>
                </td>
                <td>
                  <span class="segments">
                    {pinButton(author, "push")}
                    {pinButton(author, "pull")}
                  </span>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}
