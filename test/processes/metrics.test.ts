import { expect, it } from "vitest";
import { promtool, promtoolProgram } from "../operations/promtool.js";
import { describeWith } from "../support/servers/available.js";
import { waitUntil } from "../support/servers/process.js";
import { serveGroup } from "./support.js";

const PAGE = "GET /v1/accounts/ann/timeline";
const PAGES = 'http_request_duration_seconds_count{method="GET",route="/v1/accounts/{id}/timeline"}';

it("answers for both children from either, with no counter falling when one is replaced", async () => {
  const server = await serveGroup({ threshold: 7 });
  const [one, other] = await server.children();
  await one.send("PUT /v1/accounts/ann/following/bob");
  for (const child of [one, one, other]) await child.send(PAGE);
  await one.send("POST /v1/posts", { body: { author: "bob" } });
  await waitUntil("both to fan out", async () => (await one.scrape()).inbox_writes_total === 2);
  const before = await one.scrape();
  for (const values of [before, await other.scrape()]) {
    expect(values).toMatchObject({
      [PAGES]: 3,
      inbox_rebuilds_total: 2,
      write_amplification_ratio: 1,
      threshold_followers: 7,
      effective_threshold_followers: 7,
      'dependency_up{dependency="database"}': 1,
      'processes{state="up"}': 2,
      'processes{state="down"}': 0,
      process_deaths_total: 0,
    });
  }

  process.kill(one.pid, "SIGKILL");
  await waitUntil("a replacement", async () => {
    const values = await other.scrape();
    expect(values[PAGES]).toBe(3);
    return values.process_deaths_total === 1 && values['processes{state="up"}'] === 2;
  });
  for (const child of await server.children()) await child.send(PAGE);
  const after = await other.scrape();
  expect(after).toMatchObject({ [PAGES]: 5, process_start_time_seconds: before.process_start_time_seconds });
  const counters = Object.keys(before).filter((series) => /_(total|bucket|sum|count)(\{|$)/.test(series));
  expect(counters.filter((series) => !(after[series] >= before[series]))).toEqual([]);
  expect((await other.send("GET /metrics", { as: await server.tokenOf("ann") })).status).toBe(403);
});

describeWith([promtoolProgram], "promtool", () => {
  it("finds no fault in them", async () => {
    const connection = (await serveGroup()).connect();
    await connection.send(PAGE);
    expect(await promtool(["check", "metrics"], (await connection.send("GET /metrics")).body)).toBe("");
  });
});
