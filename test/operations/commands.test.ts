import { expect, it } from "vitest";
import { deliveryIn } from "../../src/engine/delivery/inboxes/state.js";
import { flagOf } from "../../src/settings/definitions.js";
import { fanline } from "../cli/fanline-process.js";
import { describeOn, REDIS, SQLITE } from "../support/deployments.js";
import { populate, startNode } from "./support.js";

describeOn([SQLITE, REDIS], (deployment) => {
  it("shows, steers, verifies and repairs", async () => {
    const site = await deployment.fresh();
    const node = await startNode({ ...site, threshold: 2 });
    const { pushed, pulled } = await populate(node);
    const settings = {
      ...site,
      adminKey: node.engine.services.settings.adminKey,
      port: new URL(node.url).port,
    };
    const flags = Object.entries(settings).flatMap(([name, value]) => [flagOf(name), value]);
    const run = (...args: string[]) => fanline([...args, ...flags]);

    const { store, log } = node.engine.services;
    const [{ key }] = await store.accounts.byName(["alice"]);
    const { builtAt, sources } = await deliveryIn(log.view).inboxes.read(key, 1);
    const inbox = { ids: new BigInt64Array(0), size: 0, floor: 0n };
    await (await deliveryIn(log.view).inboxes.open(key)).fill({ builtAt, sources, inbox });
    expect(await run("verify", "--repair")).toMatchObject({
      code: 2,
      stdout: `alice: lacks ${pushed.id} (repaired)\n5 accounts, 1 cached timeline: 1 differed, now dropped.\n`,
    });
    expect((await run("explain", "alice", pulled.id)).stdout).toMatch(/^In the timeline \(follows_author\)/);
    expect(await run("verify")).toMatchObject({
      code: 0,
      stdout: "5 accounts, 1 cached timeline: all match.\n",
    });

    await Promise.all([run("pin", "bob", "pull"), run("threshold", "1")]);
    const { stdout } = await run("status");
    expect(stdout).toMatch(/^Routing +hybrid, threshold 1 \(stored\)$/m);
    expect(stdout).toMatch(/^bob +1 +[\d.]+ +pull +pinned$/m);
    expect(stdout.match(/ (server|worker|library) /g)).toEqual([" server "]);

    if (deployment.shared) return;
    await node.stop();
    const alone = await run("verify");
    expect(alone).toMatchObject({ code: 1, stdout: "" });
    expect(alone.stderr).toContain("This command needs a running server");
  });
});
