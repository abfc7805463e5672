import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Brand, Problem, submitted, useAction } from "./parts.js";
import { connect, refusalOf } from "./session.js";

interface Props {
  /** Why the last session ended. */
  refusal: string | undefined;
  onKey(key: string): void;
}

export function SignIn({ refusal, onKey }: Props): JSX.Element {
  const action = useAction();
  const [tried, setTried] = useState(false);

  async function check(key: string): Promise<void> {
    setTried(true);
    try {
      await connect(key).client.status();
    } catch (error) {
      const why = refusalOf(error);
      throw why ? new Error(why) : error;
    }
    onKey(key);
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submitted((key) => action.run(() => check(key)))}>
        <Brand />
        <p>Watch fan-out at work, and look into any timeline.</p>
        <label for="key">Admin key</label>
        <input id="key" type="password" autocomplete="off" required />
        <Problem text={tried ? action.problem : refusal} />
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="quiet">
          The key is in <code>admin.key</code> in the data folder, unless you set{" "}
          <code>FANLINE_ADMIN_KEY</code>. It is kept for this tab only.
        </p>
      </form>
    </main>
  );
}
