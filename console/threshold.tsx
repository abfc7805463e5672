import type { JSX } from "preact";
import type { RoutingStatus } from "../src/model/status.js";
import { whole } from "./format.js";
import { Card, Problem, submitted, useAction } from "./parts.js";
import type { Client } from "./session.js";

export function Threshold({ client, routing }: { client: Client; routing: RoutingStatus }): JSX.Element {
  const action = useAction();
  const { strategy, threshold, effectiveThreshold, overridden } = routing;
  const apply = submitted((value, form) =>
    action.run(() => client.setThreshold(Number(value)).then(() => form.reset())),
  );
  return (
    <Card title="Threshold">
      {strategy === "hybrid" ? (
        <p>
          Authors with more than <strong>{whole(threshold)}</strong> followers are pulled.
          {effectiveThreshold < threshold &&
            ` Fan-out is behind, so for now it is ${whole(effectiveThreshold)}.`}
        </p>
      ) : (
        <p>
          The strategy is <strong>{strategy}</strong>, so the threshold of {whole(threshold)} has no effect.
        </p>
      )}
      <form class="row" onSubmit={apply}>
        <input
          type="number"
          min="0"
          step="1"
          required
          aria-label="New threshold"
          placeholder="New threshold"
        />
        <button type="submit">Apply</button>
      </form>
      <Problem text={action.problem} />
      {overridden ? (
        <button type="button" class="link" onClick={() => action.run(() => client.resetThreshold())}>
          Return to the server's setting
        </button>
      ) : (
        <p class="quiet">Takes effect with no restart. Pages are the same at any threshold.</p>
      )}
    </Card>
  );
}
