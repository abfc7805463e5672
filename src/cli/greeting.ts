import { resolve } from "node:path";
import { shellWord } from "./terminal.js";

function firstSteps(url: string, keyFile: string | undefined): string[] {
  const key = keyFile ? `$(cat ${shellWord(resolve(keyFile))})` : "$FANLINE_ADMIN_KEY";
  const curl = (path: string): string => `curl -sS -w '\\n' -H "$AUTH" ${shellWord(`${url}/v1${path}`)}`;
  return [
    `AUTH="Authorization: Bearer ${key}"`,
    `${curl("/accounts/alice/following/bob")} -X PUT`,
    `${curl("/posts")} -H 'Content-Type: application/json' -d '{"author":"bob","text":"Hello"}'`,
    curl("/accounts/alice/timeline"),
  ];
}

/** Says where the key is, and never what it is: this output often ends up in a log. */
export function greeting(url: string, keyFile: string | undefined, firstStart: boolean): string[] {
  const lines = [
    `Fanline is listening on ${url}`,
    `Console: ${url}/`,
    `API reference: ${url}/docs`,
    `Admin key: ${keyFile ? resolve(keyFile) : "as set by FANLINE_ADMIN_KEY or --admin-key"}`,
  ];
  if (!firstStart) return lines;
  const where = keyFile ? "another terminal" : "a terminal where FANLINE_ADMIN_KEY is set";
  const steps = firstSteps(url, keyFile).map((step) => `  ${step}`);
  return [...lines, "", `For a first timeline, paste this into ${where}:`, "", ...steps, ""];
}
