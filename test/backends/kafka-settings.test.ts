import { expect, it } from "vitest";
import { connectionOptions, type KafkaSettings } from "../../src/backends/kafka/settings.js";
import { SILENT } from "../../src/ports/logger.js";
import { resolveSettings } from "../../src/settings/resolve.js";

it("sends a SASL plain password only over TLS, unless TLS is turned off", () => {
  const usesTls = (mechanism: NonNullable<KafkaSettings["sasl"]>["mechanism"], kafkaTls?: boolean) => {
    const { kafkaTls: tls } = resolveSettings({ kafkaTls }, {});
    const sasl = { mechanism, username: "fanline", password: "secret" };
    return (
      "tls" in
      connectionOptions({ brokers: ["127.0.0.1:9"], topic: "t", group: "g", logger: SILENT, tls, sasl })
    );
  };
  expect([usesTls("plain"), usesTls("plain", false), usesTls("scram-sha-256")]).toEqual([true, false, false]);
});
