import { expect, it } from "vitest";
import { SETTING_NAMES, variableOf } from "../../src/settings/definitions.js";
import { resolveSettings } from "../../src/settings/resolve.js";
import { fanline, freshDataDir } from "./fanline-process.js";

/** What Kubernetes sets in every pod for a Service, whose name it writes in capitals. */
function linksOf(service: string, protocol = "tcp", address = "127.0.0.1") {
  const link = `${protocol}://${address.includes(":") ? `[${address}]` : address}:80`;
  const port = `${service}_PORT_80_${protocol.toUpperCase()}`;
  return {
    [`${service}_SERVICE_HOST`]: address,
    [`${service}_SERVICE_PORT`]: "80",
    [`${service}_SERVICE_PORT_HTTP`]: "80",
    [`${service}_PORT`]: link,
    [port]: link,
    [`${port}_PROTO`]: protocol,
    [`${port}_PORT`]: "80",
    [`${port}_ADDR`]: address,
  };
}

it("takes no setting from the variables of a Kubernetes Service, whatever its name", () => {
  // FANLINE, FANLINE_REDIS, FANLINE_WORKER and every other name with which a variable begins.
  const services = SETTING_NAMES.map(variableOf).flatMap((variable) =>
    variable.split("_").map((_, at, words) => words.slice(0, at + 1).join("_")),
  );
  const defaults = resolveSettings({}, {});
  for (const service of new Set(services)) {
    for (const links of [linksOf(service), linksOf(service, "udp"), linksOf(service, "sctp", "::1")])
      expect(resolveSettings({}, links), service).toEqual(defaults);
  }
});

it("still refuses such an address where a person wrote it", () => {
  const link = "tcp://127.0.0.1:80";
  expect(() => resolveSettings({ port: link }, {})).toThrow(/must be a whole number/);
  expect(() => resolveSettings({}, { FANLINE_REDIS_URL: link })).toThrow(/must be a URL/);
  expect(() => resolveSettings({}, { FANLINE_PORT: "http://127.0.0.1:80" })).toThrow(
    /must be a whole number/,
  );
});

it("runs a command beside a Service named fanline", async () => {
  const migrated = await fanline(["migrate", "--data-dir", freshDataDir()], { env: linksOf("FANLINE") });
  expect(migrated).toMatchObject({ code: 0, stderr: "" });
});
