import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../src/model/errors.js";
import type { DeadLetter } from "../src/model/status.js";
import { moment, whole } from "./format.js";
import { Card, Problem, useAction } from "./parts.js";
import type { Client } from "./session.js";

const SHOWN = 10;

export function DeadLetters({ client, count }: { client: Client; count: number }): JSX.Element {
  const action = useAction();
  const [letters, setLetters] = useState<DeadLetter[]>([]);
  const [problem, setProblem] = useState<string>();

  async function load(): Promise<void> {
    setLetters(await client.deadLetters({ limit: SHOWN }));
    setProblem(undefined);
  }
  const replay = (ids?: number[]): void => action.run(() => client.replayDeadLetters(ids).then(load));

  useEffect(() => {
    if (count > 0) load().catch((error: unknown) => setProblem(messageOf(error)));
  }, [client, count]);

  if (count === 0) {
    return (
      <Card title="Dead letters" aside={<span class="pill ok">None</span>}>
        <p class="quiet">
          A job that workers give up on waits here to be replayed. Feeds are exact without it.
        </p>
      </Card>
    );
  }
  return (
    <Card title="Dead letters" aside={<span class="pill down">{whole(count)}</span>}>
      <ul class="letters">
        {letters.map(({ id, time, error, body }) => (
          <li key={id}>
            <details>
              <summary>{error}</summary>
              <pre>{body}</pre>
            </details>
            <time class="quiet">{moment(time)}</time>
            <button
              type="button"
              class="link"
              aria-label={`Replay letter ${id}`}
              onClick={() => replay([id])}
            >
              Replay
            </button>
          </li>
        ))}
      </ul>
      {count > SHOWN && <p class="quiet">These are the oldest {SHOWN}.</p>}
      <Problem text={action.problem ?? problem} />
      <button type="button" onClick={() => replay()}>
        Replay all
      </button>
    </Card>
  );
}
