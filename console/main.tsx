import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Dashboard } from "./dashboard.js";
import { forgetKey, keepKey, openSession } from "./session.js";
import { SignIn } from "./sign-in.js";

function App(): JSX.Element {
  const [session, setSession] = useState(openSession);
  const [refusal, setRefusal] = useState<string>();

  useEffect(() => {
    const reopen = (): void => setSession(openSession());
    addEventListener("hashchange", reopen);
    return () => removeEventListener("hashchange", reopen);
  }, []);

  function signIn(key: string): void {
    keepKey(key);
    setSession(openSession());
  }

  function signOut(why?: string): void {
    forgetKey();
    setRefusal(why);
    setSession(undefined);
  }

  return session ? (
    <Dashboard key={session.id} session={session} onSignOut={signOut} />
  ) : (
    <SignIn refusal={refusal} onKey={signIn} />
  );
}

render(<App />, document.body.appendChild(document.createElement("div")));
