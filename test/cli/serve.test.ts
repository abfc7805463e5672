import { once } from "node:events";
import { connect } from "node:net";
import { describe, expect, it } from "vitest";
import { createClient } from "../../src/client/index.js";
import { acceptsConnections, waitUntil } from "../support/servers/process.js";
import { fanline, freshDataDir, launch, serve } from "./fanline-process.js";

describe("fanline serve", () => {
  it("prints, on first start only, lines that end in a timeline, and never the key", async () => {
    const dataDir = freshDataDir();
    const first = await serve(dataDir);
    const steps = first.output.stdout.split("\n").filter((line) => line.startsWith("  "));
    const pasted = await launch("sh", ["-ec", steps.join("\n")]).ended;
    const page = JSON.parse(pasted.stdout.trim().split("\n").at(-1));
    expect(page.items).toMatchObject([{ author: "bob", text: "Hello" }]);

    const { code, stdout, stderr } = await first.stop("SIGINT");
    expect(code).toBe(0);
    expect(stdout + stderr).not.toContain(first.key);
    expect(JSON.parse(stderr.trim().split("\n").at(-1))).toMatchObject({ msg: "Stopping" });

    const second = await serve(dataDir);
    expect(second.key).toBe(first.key);
    expect(second.output.stdout).not.toContain("curl");
  });

  it("answers a request that is in progress at SIGTERM, however often the signal comes", async () => {
    const server = await serve(freshDataDir());
    const port = Number(new URL(server.url).port);
    const body = JSON.stringify({ author: "bob", text: "last" });
    const socket = connect(port, "127.0.0.1").setEncoding("utf8");
    socket.write(
      `POST /v1/posts HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.key}\r\n` +
        `Content-Type: application/json\r\nContent-Length: ${body.length}\r\nExpect: 100-continue\r\n\r\n`,
    );
    await once(socket, "data");
    server.child.kill("SIGTERM");
    await waitUntil("the port to close", async () => !(await acceptsConnections(port)));
    server.child.kill("SIGTERM");
    socket.write(body);
    expect((await once(socket, "data"))[0]).toMatch(/^HTTP\/1.1 201/);
    expect((await server.ended).code).toBe(0);
  });

  it("keeps every acknowledged write through SIGKILL", async () => {
    const dataDir = freshDataDir();
    const server = await serve(dataDir);
    const acknowledged = [];
    const writers = Array.from({ length: 8 }, async () => {
      for (let count = 0; count < 1_000; count++) {
        if (acknowledged.push(await server.client.post({ author: "bob" })) === 100)
          server.child.kill("SIGKILL");
      }
    });
    await Promise.allSettled(writers);
    await server.ended;
    const { stdout } = await fanline(["timeline", "bob", "--json", "--limit", "200", "--data-dir", dataDir]);
    expect(acknowledged.length).toBeGreaterThanOrEqual(100);
    expect(JSON.parse(stdout).items).toEqual(expect.arrayContaining(acknowledged));
  });

  it("takes the tokens of fanline token, and names the fix when its port is wanted twice", async () => {
    const dataDir = freshDataDir();
    const { url } = await serve(dataDir);
    const flags = ["--scope", "write", "--feeds", "tag:a,tag:b", "--expires-in", "90", "--data-dir", dataDir];
    const [token, rival] = await Promise.all([
      fanline(["token", "007", ...flags]),
      fanline(["serve", "--port", new URL(url).port, "--data-dir", dataDir]),
    ]);
    expect(token.stdout).toMatch(/^[\w-]+\.[\w-]+\.[\w-]+\n$/);
    const client = createClient({ url, token: token.stdout.trim() });
    expect(await client.post({ author: "007", feeds: ["tag:b"] })).toMatchObject({ author: "007" });
    await expect(client.post({ author: "bob" })).rejects.toMatchObject({ code: "forbidden" });

    expect(rival).toMatchObject({ code: 1, stdout: "" });
    expect(rival.stderr).toMatch(/^fanline: Port \d+ .* is in use.*--port.*\n$/);
  });
});
