import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { createClient } from "../../src/client/index.js";
import { startServer, type TestServer } from "../http/support.js";
import { freePort } from "../support/servers/process.js";

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

/** Something other than Fanline at the client's address. */
async function impostor(handler) {
  const other = createServer(handler).listen(0, "127.0.0.1");
  await once(other, "listening");
  onTestFinished(() => void other.close().closeAllConnections());
  return `http://127.0.0.1:${(other.address() as AddressInfo).port}`;
}

it("asks for a token once, and once more when calls find it refused", async () => {
  const token = vi
    .fn(async () => server.sign({ account: "a", scope: "write" }))
    .mockResolvedValueOnce("stale");
  const client = createClient({ url: server.url, token });
  await Promise.all([1, 2, 3].map(() => client.post({ author: "a" })));
  expect((await client.timeline("a")).items).toHaveLength(3);
  await expect(client.timeline("b")).rejects.toMatchObject({ code: "forbidden", status: 403 });
  expect(token).toHaveBeenCalledTimes(2);
});

it("gives up when the fresh token is refused too", async () => {
  const token = vi.fn(() => "wrong");
  await expect(createClient({ url: server.url, token }).timeline("a")).rejects.toMatchObject({
    code: "unauthorized",
  });
  expect(token).toHaveBeenCalledTimes(2);
});

it("recovers from a token callback that fails or hangs", async () => {
  const token = vi
    .fn(async () => server.adminKey)
    .mockRejectedValueOnce(new Error("signed out"))
    .mockReturnValueOnce(new Promise(() => {}));
  const client = createClient({ url: server.url, token });
  await expect(client.timeline("a")).rejects.toThrow("The token callback failed: signed out");
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const hung = client.timeline("a");
  vi.advanceTimersByTime(30_000).useRealTimers();
  await expect(hung).rejects.toMatchObject({ code: "unavailable" });
  expect((await client.getAccount("z")).id).toBe("z");
});

it("takes a key with its file's newline, and does not echo a broken one", async () => {
  const account = (token) => createClient({ url: server.url, token }).getAccount("z");
  expect((await account(`${server.adminKey}\n`)).id).toBe("z");
  await expect(account("hush\nhush")).rejects.toMatchObject({
    code: "unauthorized",
    message: expect.not.stringContaining("hush"),
  });
});

it.each([
  ["a dropped connection", (request) => request.socket.destroy(), /Cannot reach/],
  [
    "a cut-off body",
    (request, response) => response.write("{", () => request.socket.destroy()),
    /Cannot reach/,
  ],
  ["a proxy's error page", (_, response) => response.writeHead(502).end("<html>"), /status 502/],
  ["another site's page", (_, response) => response.end("<html>"), /status 200/],
  ["a redirect", (_, response) => response.writeHead(302, { location: "/" }).end(), /status 302/],
])("reports %s as unavailable", async (_, handler, message) => {
  const following = createClient({ url: await impostor(handler), token: "t" }).follow("a", "b");
  await expect(following).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(message),
  });
});

it("stops waiting at its timeout", async () => {
  const client = createClient({ url: await impostor(() => {}), token: "t", timeoutMs: 50 });
  await expect(client.timeline("a")).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(/within 50 ms/),
  });
});

it("keeps the address's prefix, and uses the fetch that it is given", async () => {
  const through = vi.fn((url, init) => fetch(url.replace("/feeds", ""), init));
  await createClient({ url: `${server.url}/feeds`, token: server.adminKey, fetch: through }).getAccount("a");
  expect(through.mock.calls[0][0]).toBe(`${server.url}/feeds/v1/accounts/a`);
  for (const url of ["localhost:4180", "", undefined]) {
    expect(() => createClient({ url, token: "t" })).toThrow(/^url must be/);
  }
});

it("loads nothing but its own files, a little of the model, and a parser of events", async () => {
  const source = new URL("../../src/", import.meta.url).href;
  const loaded = new Set([`${source}client/index.ts`]);
  for (const file of loaded) {
    expect(file.slice(source.length)).toMatch(/^(client\/|model\/(errors|live|public|signature|retry)\.ts$)/);
    const code = (await readFile(new URL(file), "utf8")).replace(/^(import|export) type [^;]*;/gm, "");
    for (const [, specifier] of code.matchAll(/\b(?:from|import)[ (]"([^"]+)"/g)) {
      if (specifier === "eventsource-parser") continue;
      expect(specifier).toMatch(/^\./);
      loaded.add(new URL(specifier.replace(/\.js$/, ".ts"), file).href);
    }
  }
  expect(loaded).toContain(`${source}model/errors.ts`);
});

it("says why a host with several addresses cannot be reached", async () => {
  const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
  const lookup = (_host, _options, found) => found(null, addresses);
  const [cause] = await once(connect({ host: "localhost", port: await freePort(), lookup }), "error");
  const fetch = () => Promise.reject(new TypeError("fetch failed", { cause }));
  await expect(createClient({ url: server.url, token: "key", fetch }).status()).rejects.toThrow(
    /ECONNREFUSED/,
  );
});
