import { expect, it, onTestFinished } from "vitest";
import { encodeBookmark } from "../../src/model/cursor.js";
import { TOP } from "../../src/model/post-id.js";
import { startServer } from "../http/support.js";
import { shapeOf, times } from "./support.js";

it("serves ranked stories to a token, and takes the longest cursor in a URL", async () => {
  const { send, stop } = await startServer();
  onTestFinished(stop);
  const posts = ["bob", "bob", "me"].map((author, at) => ({ op: "post", author, text: `${author}${at}` }));
  const writes = [{ op: "follow", follower: "me", followee: "bob" }, ...posts];
  const { results } = (await send("POST /v1/batch", { json: { writes } })).json;
  await send(`PUT /v1/posts/${results[1].post.id}/reactions/like/me`);
  const as = (await send("POST /v1/tokens", { json: { account: "me" } })).json.token;
  const read = (query: string) => send(`GET /v1/accounts/me/timeline?${query}`, { as });

  const first = (await read("order=ranked&group=stories&limit=1")).json;
  const second = (await read(`order=ranked&group=stories&cursor=${first.next}`)).json;
  expect([shapeOf(first), shapeOf(second), second.next]).toEqual([["bob1+bob0"], ["me2"], null]);

  const longest = encodeBookmark({ below: TOP, ids: times(500, (at) => BigInt(at) * (TOP / 501n)) });
  expect(shapeOf((await read(`cursor=${longest}`)).json)).toEqual(["me2", "bob1", "bob0"]);
  for (const [query, code] of [
    [`cursor=${longest.slice(0, -4)}`, "invalid_cursor"],
    ["order=best", "invalid_input"],
    ["group=threads", "invalid_input"],
  ]) {
    expect(await read(query as string)).toMatchObject({ status: 400, json: { code } });
  }
});
