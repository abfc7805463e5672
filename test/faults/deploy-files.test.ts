import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { SETTING_NAMES, variableOf } from "../../src/settings/definitions.js";

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

it.each(["deploy/Dockerfile", "deploy/compose.yaml", "docs/deployment.md", "docs/events.md"])(
  "%s names only real settings",
  (path) => {
    const named = read(path).match(/FANLINE_[A-Z_]+/g) ?? [];
    expect(named).not.toEqual([]);
    expect(SETTING_NAMES.map(variableOf)).toEqual(expect.arrayContaining([...new Set(named)]));
  },
);

it("the compose file has no default secret", () => {
  const values = read("deploy/compose.yaml").match(/(?<=^ *[A-Z_]*(?:PASSWORD|KEY|SECRET): ).*/gm);
  const demanded = expect.stringMatching(/^(\*password|(&password )?\$\{[A-Z_]+:\?[^}]*\})$/);
  expect(values).toEqual([demanded, demanded, demanded]);
});

it("the compose file gives servers and workers a route out for webhooks, and the backends none", () => {
  const [shared, services = ""] = read("deploy/compose.yaml").split(/^services:|^networks:/m);
  expect(shared).toMatch(/^ {2}networks: \[default, backends\]$/m);
  expect(shared).toMatch(/^ {2}FANLINE_WEBHOOK_URL:$/m);
  const networks = services
    .split(/^ {2}(?=\w)/m)
    .slice(1)
    .map(
      (service) =>
        `${/\w+/.exec(service)} ${/networks: (.*)/.exec(service)?.[1] ?? /<<: (.*)/.exec(service)?.[1]}`,
    );
  expect(networks).toEqual([
    "server *fanline",
    "worker *fanline",
    "postgres [backends]",
    "redis [backends]",
    "kafka [backends]",
  ]);
});
