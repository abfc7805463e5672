import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { freshDataDir } from "../cli/fanline-process.js";
import { promtool, promtoolProgram } from "../operations/promtool.js";
import { describeWith } from "../support/servers/available.js";
import { tempFolder } from "../support/servers/process.js";
import { blocksOf } from "./guide.js";

it("imports the sample table and the sample export", async () => {
  const feeds = await openFanline({ dataDir: freshDataDir() });
  onTestFinished(() => feeds.close());
  await feeds.import("all", Readable.from(blocksOf("docs/import-export.md", "json")));
  await feeds.import("posts", Readable.from(blocksOf("docs/import-export.md", "csv")));
  expect((await feeds.timeline("alice")).items.map((post) => post.text)).toEqual(["Tea is best", "Hello"]);
  expect((await feeds.replies({ author: "bob", externalId: 7 })).items).toMatchObject([{ text: "Agreed" }]);
});

describeWith([promtoolProgram], "the monitoring page", () => {
  it("has a configuration and queries that Prometheus takes", async () => {
    const folder = tempFolder("prometheus");
    const [config, rules] = ["prometheus.yml", "queries.yml"].map((name) => join(folder, name));
    copyFileSync("deploy/alerts.yml", join(folder, "alerts.yml"));
    writeFileSync(join(folder, "fanline-admin.key"), "key");
    writeFileSync(config, blocksOf("docs/monitoring.md", "yaml")[0].replace("/etc/prometheus", folder));
    const queries = blocksOf("docs/monitoring.md", "promql")[0]
      .split(/^#.*\n/m)
      .slice(1);
    const group = { name: "page", rules: queries.map((expr, at) => ({ record: `query${at}`, expr })) };
    writeFileSync(rules, JSON.stringify({ groups: [group] }));
    expect(await promtool(["check", "config", config])).toContain("SUCCESS");
    expect(await promtool(["check", "rules", rules])).toContain("SUCCESS: 3 rules");
  });
});
