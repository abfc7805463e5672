import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { expect, it } from "vitest";
import { freshDataDir, serve } from "../cli/fanline-process.js";
import { describeOn, POSTGRES, REDIS, SQLITE } from "../support/deployments.js";
import { acceptsConnections, waitUntil } from "../support/servers/process.js";
import { serveGroup, startGroup } from "./support.js";

const ADMIN_KEY = "k".repeat(32);

describeOn([SQLITE, POSTGRES, REDIS], (deployment) => {
  it("starts once on an empty database, and shows in each child what was written in the other", async () => {
    const server = await serveGroup({
      ...(await deployment.fresh()),
      ...(deployment !== SQLITE && { adminKey: ADMIN_KEY }),
    });
    const [one, other] = await server.children();
    await one.send("PUT /v1/accounts/ann/following/bob");
    for (const [writer, reader] of [
      [one, other],
      [other, one],
      [one, other],
    ]) {
      const { json: post } = await writer.send("POST /v1/posts", { body: { author: "bob" } });
      expect((await reader.send("GET /v1/accounts/ann/timeline")).json.items[0]).toEqual(post);
    }
    const { code, stdout, stderr } = await server.stop("SIGINT");
    expect(code).toBe(0);
    expect(stdout.match(/is listening|For a first timeline/g)).toHaveLength(2);
    expect(stderr).not.toMatch(/"level":50/);
  });
});

it("forks nothing by default", async () => {
  const { client, child } = await serve(freshDataDir());
  expect((await client.status()).processes).toMatchObject([{ pid: child.pid }]);
});

it("gives a child no arguments, and replaces it under the same key", async () => {
  const server = await serveGroup();
  const [dead, survivor] = await server.children();
  expect(String(execFileSync("ps", ["-ww", "-o", "args=", "-p", `${dead.pid}`]))).toMatch(
    /child-main\.js\n$/,
  );
  rmSync(server.keyFile);
  process.kill(dead.pid, "SIGKILL");
  await waitUntil("the death to be logged", () => /SIGKILL.*will be replaced/.test(server.output.stderr));
  const pids = (await server.children()).map(({ pid }) => pid);
  expect(pids).toContain(survivor.pid);
  expect(pids).not.toContain(dead.pid);
  expect((await server.stop("SIGTERM")).code).toBe(0);
});

it("keeps trying while replacements cannot start, and comes back on the port that it picked", async () => {
  const dataDir = freshDataDir();
  const server = await serveGroup({ dataDir });
  const children = await server.children();
  renameSync(dataDir, `${dataDir} moved`);
  writeFileSync(dataDir, "");
  for (const { pid } of children) process.kill(pid, "SIGKILL");
  await waitUntil("a replacement to fail", () => /Cannot open.*will be replaced/.test(server.output.stderr));
  rmSync(dataDir);
  renameSync(`${dataDir} moved`, dataDir);
  await server.children();
  expect(server.output.stdout.match(/is listening/g)).toHaveLength(1);
});

it("reports a failure at start once, and exits with 1", async () => {
  const { port } = await serveGroup();
  const [busy, wrong, none] = await Promise.all([
    startGroup({ port }).ended,
    // Only an engine reads this secret, so it is the children that refuse it.
    startGroup({ webhookUrl: `http://127.0.0.1:${port}`, webhookSecret: "!".repeat(30) }).ended,
    startGroup({ inboxSize: 0 }).ended,
  ]);
  for (const [ended, line] of [
    [busy, /Port \d+ .* is in use/],
    [wrong, /secret/i],
    [none, /inboxSize/],
  ] as const) {
    expect(ended).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/^fanline: .*\n$/) });
    expect(ended.stderr).toMatch(line);
  }
});

it("answers the requests in progress in every child at SIGTERM", async () => {
  const server = await serveGroup();
  const body = JSON.stringify({ author: "bob" });
  const sockets = [];
  // Connections are dealt in turn.
  for (let count = 0; count < 4; count++) {
    const socket = connect(server.port, "127.0.0.1").setEncoding("utf8");
    socket.write(
      `POST /v1/posts HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.key}\r\n` +
        `Content-Type: application/json\r\nContent-Length: ${body.length}\r\nExpect: 100-continue\r\n\r\n`,
    );
    await once(socket, "data");
    sockets.push(socket);
  }
  server.child.kill("SIGTERM");
  await waitUntil("the port to close", async () => !(await acceptsConnections(server.port)));
  server.child.kill("SIGTERM");
  for (const socket of sockets) {
    socket.write(body);
    expect((await once(socket, "data"))[0]).toMatch(/^HTTP\/1.1 201/);
  }
  expect((await server.ended).code).toBe(0);
});

it("leaves no child behind when it is killed", async () => {
  const server = await serveGroup();
  await server.children();
  // Its output closes only when the children, which share it, have ended too.
  await server.stop("SIGKILL");
  expect(await acceptsConnections(server.port)).toBe(false);
});
