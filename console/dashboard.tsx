import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Status } from "../src/model/status.js";
import { Authors } from "./authors.js";
import { Chart } from "./chart.js";
import { DeadLetters } from "./dead-letters.js";
import { DemoBanner } from "./demo-banner.js";
import { FirstSteps } from "./first-steps.js";
import { whole } from "./format.js";
import { MEASURES } from "./measures.js";
import { Brand, Problem } from "./parts.js";
import { keepAccount, type Session } from "./session.js";
import { Threshold } from "./threshold.js";
import { Viewer } from "./timeline/viewer.js";
import { useStatus, type Watch } from "./use-status.js";

const HEALTH = { ok: "Healthy", degraded: "Degraded", down: "Down", lost: "Disconnected" };
const BACKENDS = {
  sqlite: "SQLite",
  postgres: "Postgres",
  memory: "inboxes in memory",
  redis: "Redis",
  kafka: "Kafka",
  sqs: "SQS",
};

function summaryOf({ backends, processes, size, status }: Status): string {
  const parts = Object.values(backends).map((name) => BACKENDS[name]);
  if (processes.length > 1) parts.push(`${processes.length} processes`);
  if (status !== "down")
    parts.push(`${whole(size.accounts)} ${size.accounts === 1 ? "account" : "accounts"}`);
  return parts.join(" · ");
}

function troubleIn({ lost, status }: Watch): string | undefined {
  if (lost) return `The connection is lost, and what you see may be out of date. Trying again. (${lost})`;
  if (!status || status.status === "ok") return undefined;
  if (status.status === "down") return "The server cannot reach its database.";
  const down = Object.entries(status.dependencies).flatMap(([name, health]) =>
    health === "down" ? name : [],
  );
  return `The server cannot reach its ${down.join(" or its ")}. Pages stay exact, and may be slower.`;
}

interface Props {
  session: Session;
  onSignOut(why?: string): void;
}

export function Dashboard({ session, onSignOut }: Props): JSX.Element {
  const { client } = session;
  const watch = useStatus(client);
  const { status, samples, lost, refusal } = watch;
  const [account, setAccount] = useState(session.account);
  const health = lost ? "lost" : status?.status;

  useEffect(() => {
    if (refusal) onSignOut(refusal);
  }, [refusal, onSignOut]);

  function view(name: string): void {
    keepAccount(name);
    setAccount(name);
    document.querySelector(".viewer")?.scrollIntoView({ block: "nearest" });
  }

  return (
    <>
      <header class="top">
        <Brand />
        <span class={`pill health ${health}`} role="status">
          {health ? HEALTH[health] : "Connecting"}
        </span>
        <span class="summary quiet">{status && summaryOf(status)}</span>
        <a href="docs">API</a>
        <button type="button" onClick={() => onSignOut()}>
          Sign out
        </button>
      </header>
      <div class="trouble">
        <Problem text={troubleIn(watch)} />
      </div>
      {status && (
        <main class="dashboard">
          <div class="overview">
            {"demo" in document.body.dataset && <DemoBanner session={session} status={status} />}
            {status.status !== "down" && status.size.accounts === 0 && (
              <FirstSteps client={client} onView={view} />
            )}
            <section class="charts" aria-label="Live charts">
              {MEASURES.map((measure, place) => (
                <Chart key={measure.title} measure={measure} place={place} samples={samples} />
              ))}
            </section>
          </div>
          <Viewer client={client} account={account} connected={!lost} onView={view} />
          <div class="controls">
            <Authors client={client} authors={status.heaviest} onView={view} />
            <div class="stack">
              <Threshold client={client} routing={status.routing} />
              <DeadLetters client={client} count={status.deadLetters} />
            </div>
          </div>
        </main>
      )}
    </>
  );
}
