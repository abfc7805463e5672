import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Arrival } from "../src/demo/arrival.js";
import type { Status } from "../src/model/status.js";
import { whole } from "./format.js";
import { Problem, useAction } from "./parts.js";
import type { Session } from "./session.js";

export function DemoBanner({ session, status }: { session: Session; status: Status }): JSX.Element {
  const action = useAction();
  const [arrival, setArrival] = useState<Arrival>();
  const star = status.heaviest.find(({ account }) => account === arrival?.account);
  const { threshold } = status.routing;
  const share = (followers: number): string =>
    `${(100 * followers) / Math.max(arrival?.followers ?? 1, threshold)}%`;
  const welcome = (): void =>
    action.run(async () => setArrival(await session.send("POST", "v1/demo/celebrity")));

  return (
    <section class="card demo" aria-label="Demo">
      {arrival && star ? (
        <div>
          <h2>
            {star.account} has {whole(star.followers)} followers, and is{" "}
            <span class={`pill ${star.route}`} role="status">
              {star.route}ed
            </span>
          </h2>
          <div class={`climb ${star.route}`} aria-hidden="true">
            <span class="followers" style={{ width: share(star.followers) }} />
            <span class="mark" style={{ width: share(threshold) }}>
              threshold, {whole(threshold)}
            </span>
          </div>
        </div>
      ) : (
        <div>
          <h2>
            {arrival ? `${arrival.account} has joined` : "This community is generated. The engine is real."}
          </h2>
          <p class="quiet">
            Most posts are pushed to inboxes. Past {whole(threshold)} followers, readers pull them instead.
          </p>
        </div>
      )}
      <button type="button" class="primary" onClick={welcome}>
        Make a celebrity arrive
      </button>
      <Problem text={action.problem} />
    </section>
  );
}
