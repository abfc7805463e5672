import { expect, it, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.js";
import { startServer } from "../http/support.js";
import { waitUntil } from "../support/servers/process.js";

it("lets a read token read and mark its own notifications, and nobody else's", async () => {
  const { url, adminKey, send, stop } = await startServer();
  onTestFinished(stop);
  const admin = createClient({ url, token: adminKey });
  const clientOf = async (account: string) =>
    createClient({ url, token: await admin.createToken({ account }) });
  const [ada, bob] = [await clientOf("a/da"), await clientOf("bob")];
  await admin.follow("bob", "a/da");
  await admin.post({ author: "bob", notify: ["a/da"] });
  await waitUntil("two notifications", async () => (await ada.notifications("a/da")).unread === 2);
  const { items, newer } = await ada.notifications("a/da", { limit: 1 });
  const ids = items.map(({ id }) => id);

  for (const refused of [
    () => bob.notifications("a/da"),
    () => bob.markSeen("a/da", newer),
    () => bob.markRead("a/da", ids),
    () => admin.notifications("a/da", { viewer: "bob" }),
  ])
    await expect(refused()).rejects.toMatchObject({ code: "forbidden" });
  await bob.markRead("bob", ids);
  expect(await admin.notifications("a/da")).toMatchObject({ unseen: 2, unread: 2 });

  await ada.markSeen("a/da", newer);
  await ada.markRead("a/da", ids);
  expect(await ada.notifications("a/da")).toMatchObject({ unseen: 0, unread: 1 });
  expect(await admin.notifications("unused")).toMatchObject({ items: [], next: null, unseen: 0, unread: 0 });
  const bad = await send("POST /v1/accounts/bob/notifications/read", { json: { ids: [1] } });
  expect([bad.status, bad.json.detail]).toEqual([400, expect.stringContaining("ids.0 must be")]);
});
