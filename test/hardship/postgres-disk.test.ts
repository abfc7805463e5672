import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { openFanline } from "../../src/index.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { handOver, unprivileged, waitUntil } from "../support/servers/process.js";
import { smallDisk } from "./small-disk.js";

/** Random, since Postgres compresses what it can. */
const post = (at: number) => ({
  author: "bob",
  externalId: `p${at}`,
  text: randomBytes(30_000).toString("hex"),
});

/** Postgres with all its files on a disk of its own that is full, and Fanline on that. */
async function onFullDisk(skip) {
  const folder = await smallDisk(96, skip);
  handOver(folder, unprivileged);
  const postgres = await startPostgres({ folder, settings: { shared_buffers: "16MB" } });
  onTestFinished(() => postgres.kill());
  const feeds = await openFanline({ databaseUrl: postgres.url });
  onTestFinished(() => feeds.close());
  await feeds.follow("ada", "bob");
  const kept = [(await feeds.post(post(0))).id];
  const ballast = join(folder, "ballast");
  const ids = async () => (await feeds.timeline("ada", { limit: 100 })).items.map(({ id }) => id);
  const fill = () => expect(() => appendFileSync(ballast, Buffer.alloc(96 * 2 ** 20))).toThrow(/ENOSPC/);

  /** Gives the write that was refused, and why. */
  async function writeUntilRefused() {
    for (let at = 1; at < 100; at++) {
      const write = post(at);
      const outcome = await feeds.post(write).catch((error) => error);
      if (outcome instanceof Error) return { write, error: outcome };
      kept.unshift(outcome.id);
    }
    throw new Error("The disk never filled.");
  }

  /** The refused write may be in doubt, so it is sent again, as a caller would. */
  async function expectRecovery(write) {
    rmSync(ballast);
    const retried = await waitUntil("a write", () => postgres.start().then(() => feeds.post(write)));
    expect(await ids()).toEqual([retried.id, ...kept]);
    await postgres.kill();
    await postgres.start();
    expect(await waitUntil("a read", ids)).toEqual([retried.id, ...kept]);
    expect((await feeds.getAccount("bob")).postCount).toBe(kept.length + 1);
  }
  return { postgres, kept, ids, fill, writeUntilRefused, expectRecovery };
}

describeWith([postgresServer], "a full disk under Postgres", () => {
  it("refuses writes, says why, serves reads, and goes on once there is room", async ({ skip }) => {
    const { kept, ids, fill, writeUntilRefused, expectRecovery } = await onFullDisk(skip);
    fill();
    const { write, error } = await writeUntilRefused();
    expect(error).toMatchObject({ code: "unavailable", message: expect.stringMatching(/No space left/) });
    expect(await ids()).toEqual(kept);
    await expectRecovery(write);
  });

  it("loses nothing when there is no room for the write-ahead log, which stops Postgres", async ({
    skip,
  }) => {
    const { postgres, fill, writeUntilRefused, expectRecovery } = await onFullDisk(skip);
    fill();
    await postgres.query("select pg_switch_wal()").catch(() => {});
    const { write, error } = await writeUntilRefused();
    expect(error).toMatchObject({ code: "unavailable", message: expect.stringMatching(/^Postgres at/) });
    await waitUntil("Postgres to give up", () => /PANIC.*No space left/.test(postgres.output));
    await expectRecovery(write);
  });
});
