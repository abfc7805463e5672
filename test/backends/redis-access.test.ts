import { readFileSync } from "node:fs";
import { inspect } from "node:util";
import { expect, it, vi } from "vitest";
import { SILENT } from "../../src/ports/logger.js";
import { build, id, idsOf, pushTo, range, stateOf } from "../support/inboxes.js";
import { cacheAt, forThisTest, inboxesAt, UNAVAILABLE } from "../support/redis-cache.js";
import { describeWith } from "../support/servers/available.js";
import { freePort, waitUntil } from "../support/servers/process.js";
import { redisServer, startRedis } from "../support/servers/redis.js";
import { createCertificates, openssl } from "../support/servers/tls.js";

async function expectWorking(url: string) {
  const { inboxes } = await inboxesAt(url);
  await build(inboxes, [1, 2], stateOf([id(0)]));
  await inboxes.drop([2], 9);
  await pushTo(inboxes, [1, 2], range(1, 200).map(id));
  expect(await idsOf(inboxes, [1, 2])).toEqual([range(0, 200).map(id), undefined]);
}

it.each([
  ["", "must look like"],
  ["127.0.0.1:6379", "must look like"],
  ["http://:hunter2@127.0.0.1", "must look like"],
  ["redis://:hunter2#@127.0.0.1", "percent-encoded"],
  ["redis://:hunter2%@127.0.0.1", "bare %"],
  ["redis://127.0.0.1/hunter2", "database number"],
  ["redis://127.0.0.1?password=hunter2", "no parameters but"],
  ["redis://127.0.0.1?ca=ca.pem", "rediss://"],
  ["rediss://:hunter2@127.0.0.1?ca=missing.pem", "missing.pem"],
])("refuses the Redis URL %j without quoting its password", async (url, cause) => {
  const error = await (async () => cacheAt(url))().catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_setting", message: expect.stringContaining(cause) });
  expect(inspect(error)).not.toContain("hunter2");
});

describeWith([redisServer, openssl], "access to Redis", () => {
  it("takes a password of any characters, and a database number", async () => {
    const server = await forThisTest(startRedis({ password: "p@ss/wörd:#%" }));
    await expectWorking(`${server.url}/3`);
    expect([await server.info("db0"), await server.info("db3")]).toEqual([
      undefined,
      expect.stringMatching(/^keys=2,expires=1,/),
    ]);
    await expect(cacheAt(`${server.url}/99`).check()).rejects.toThrow("DB index is out of range");
  });

  it.each([":hunter2@", "nobody:hunter2@", ""])(
    "says that the login %j is wrong, and no more",
    async (login) => {
      const server = await forThisTest(startRedis({ password: "right" }));
      const warn = vi.fn();
      const cache = cacheAt(`redis://${login}127.0.0.1:${server.port}`, { ...SILENT, warn });
      const error = await cache.check().catch((thrown) => thrown);
      expect(error).toMatchObject({ ...UNAVAILABLE, message: expect.stringContaining("user and password") });
      expect(warn).toHaveBeenCalledOnce();
      expect(inspect([error, warn.mock.calls], { depth: 9 })).not.toContain("hunter2");
    },
  );

  it("needs only the ACL that the manual gives, and fails a push that the ACL stops", async () => {
    const manual = readFileSync(new URL("../../docs/redis.md", import.meta.url), "utf8");
    const rule = /^ACL (SETUSER .*)$/m.exec(manual)?.[1] as string;
    const server = await forThisTest(startRedis({ password: "admin" }));
    await server.call("ACL", ...rule.split(" "));
    const url = `redis://fanline:PASSWORD@127.0.0.1:${server.port}/1`;
    await expectWorking(url);
    expect(await server.call("ACL", "LOG")).toEqual([]);
    expect(await server.call("ACL", "DRYRUN", "fanline", "INFO")).toMatch(/no permissions/);
    // Nor do hosted services that are no Cluster all take its commands.
    await server.call("ACL", "SETUSER", "fanline", "-cluster");
    await expectWorking(url);
    await server.call("ACL", "SETUSER", "fanline", "-rpushx");
    await expect(pushTo((await inboxesAt(url)).inboxes, [1], [id(1)])).rejects.toMatchObject(UNAVAILABLE);
  });

  it("checks the server's certificate, and presents its own", async () => {
    const tls = await createCertificates();
    const server = await forThisTest(startRedis({ tls, password: "secret" }));
    await expectWorking(server.url);
    await expect(cacheAt(server.url.replace(/\?.*/, "")).check()).rejects.toThrow(/certificate/);
    // 127.1 is the same address under a name that the certificate lacks.
    await expect(cacheAt(server.url.replace("127.0.0.1", "127.1")).check()).rejects.toThrow(/altnames/);
    await server.call("CONFIG", "SET", "tls-auth-clients", "yes");
    await expect(cacheAt(server.url).check()).rejects.toMatchObject(UNAVAILABLE);
    await expectWorking(`${server.url}&cert=${tls.certFile}&key=${tls.keyFile}`);
  });

  it("accepts a Cluster node whose certificate names only the host in the URL", async () => {
    const settings = {
      "cluster-enabled": "yes",
      "cluster-port": await freePort(),
      "cluster-announce-ip": "127.1",
    };
    const server = await forThisTest(startRedis({ tls: await createCertificates(), settings }));
    await server.call("CLUSTER", "ADDSLOTSRANGE", 0, 16_383);
    await waitUntil("the cluster", async () =>
      (await server.call("CLUSTER", "INFO")).includes("cluster_state:ok"),
    );
    await expectWorking(server.url);
  });
});
