import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { tempFolder, waitUntil } from "../support/servers/process.js";
import { run } from "../support/servers/programs.js";
import type { Community } from "./clients/community.js";
import type { Deployment } from "./deployment.js";
import type { Fault } from "./trial.js";

/** The servers themselves answer, each at its first try. A client that gave up would not count. */
async function refusesCalls({ servers }: Deployment): Promise<void> {
  const calls = servers.flatMap(({ client }) => [client.timeline("ada"), client.post({ author: "ada" })]);
  const outcomes = (await Promise.allSettled(calls)).map((outcome) =>
    outcome.status === "fulfilled"
      ? "answered"
      : `${outcome.reason.status} ${/^(No answer|Cannot reach)/.test(outcome.reason.message) ? "client" : "server"}`,
  );
  deepStrictEqual(outcomes, Array(calls.length).fill("503 server"));
}

export const postgresCrashes: Fault = {
  name: "Postgres crashes and restarts",
  interrupts: true,
  async inflict(deployment) {
    await deployment.postgres.kill();
    await Promise.all([deployment.reports("database"), refusesCalls(deployment)]);
    await deployment.postgres.start();
  },
};

export const postgresHangs: Fault = {
  name: "Postgres hangs",
  interrupts: true,
  async inflict(deployment) {
    deployment.postgres.pause();
    await Promise.all([deployment.reports("database"), refusesCalls(deployment)]);
    deployment.postgres.resume();
  },
};

/** Log positions are then used again for other changes, while every cache still holds the lost ones. */
export const postgresRestored: Fault = {
  name: "Postgres is restored from an older copy under warm caches",
  interrupts: true,
  async inflict(deployment, traffic) {
    const { postgres } = deployment;
    const [setting] = await postgres.query("show data_directory");
    const [data, backup] = [setting?.data_directory, join(tempFolder("backup"), "data")];
    const whileStopped = async (work: () => Promise<unknown>) => {
      await traffic.stop();
      await postgres.stop();
      await work();
      await postgres.start();
      await deployment.reports();
    };

    await whileStopped(() => run("cp", ["-a", data, backup]));
    const rewinds = traffic.communities.map((community) => community.checkpoint());
    traffic.start();
    await traffic.rounds(20);
    await traffic.stop();
    await traffic.each((community) => community.auditEverything());
    const position = async () =>
      Number((await postgres.query(`select position from ${deployment.schema}.head`))[0]?.position);
    const lostPosition = await position();
    await whileStopped(async () => {
      await run("rm", ["-r", data]);
      await run("mv", [backup, data]);
    });
    for (const rewind of rewinds) rewind();
    // The others are not read until the log is back where it was, when no stale inbox looks newer than it.
    const first = traffic.communities[0] as Community;
    await first.auditEverything();
    await waitUntil("the log to pass its lost end", async () => {
      await first.everyonePosts(10);
      return (await position()) > lostPosition;
    });
    await traffic.each((community) => community.auditEverything());
    traffic.start();
  },
};
