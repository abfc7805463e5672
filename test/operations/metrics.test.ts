import { readFileSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { SQLITE } from "../support/deployments.js";
import { describeWith } from "../support/servers/available.js";
import { postgresServer, startPostgres } from "../support/servers/postgres.js";
import { waitUntil } from "../support/servers/process.js";
import { redisServer, startRedis } from "../support/servers/redis.js";
import { promtool, promtoolProgram } from "./promtool.js";
import { ADMIN_KEY, populate, startNode } from "./support.js";

const RULES = "deploy/alerts.yml";
const TIMELINE = 'method="GET",route="/v1/accounts/{id}/timeline"';

async function busyServer() {
  const node = await startNode({ ...(await SQLITE.fresh()), threshold: 2 });
  await populate(node);
  await expect(node.api.getPost("1")).rejects.toMatchObject({ code: "not_found" });
  return node;
}

it("counts what happened, names no account, and answers only the admin key", async () => {
  const node = await busyServer();
  const { text, values } = await node.scrape();
  expect(values).toMatchObject({
    'fanline_posts_routed_total{route="push",reason="ordinary"}': 1,
    'fanline_posts_routed_total{route="pull",reason="celebrity"}': 1,
    fanline_inbox_writes_total: 1,
    fanline_write_amplification_ratio: 0.5,
    fanline_inbox_rebuilds_total: 1,
    fanline_inbox_hits_total: 1,
    fanline_effective_threshold_followers: 2,
    'fanline_fanout_queue_depth{lane="light"}': 0,
    [`fanline_http_request_duration_seconds_count{${TIMELINE}}`]: 1,
    [`fanline_http_request_duration_seconds_bucket{${TIMELINE},le="+Inf"}`]: 1,
    'fanline_http_request_errors_total{method="GET",route="/v1/posts/{id}",status="404"}': 1,
  });
  expect(text).not.toMatch(/\b(alice|bob|star)\b/);
  expect(Object.keys(values).filter((series) => !series.startsWith("fanline_"))).toEqual([]);
  expect((await fetch(`${node.url}/metrics`)).status).toBe(401);
  expect((await node.get("/metrics", await node.api.createToken({ account: "alice" }))).status).toBe(403);
});

describeWith([promtoolProgram], "promtool", () => {
  it("accepts the alert rules, and sees each fire when it should", async () => {
    expect(await promtool(["check", "rules", RULES])).toContain("SUCCESS");
    expect(await promtool(["test", "rules", "test/operations/alerts.test.yml"])).toContain("SUCCESS");
  });

  it("finds no fault in a real scrape, which has every metric that the rules and the manual name", async () => {
    const { text } = await (await busyServer()).scrape();
    expect(await promtool(["check", "metrics"], text)).toBe("");
    const named = [RULES, "docs/monitoring.md"].flatMap((file) =>
      readFileSync(file, "utf8").match(/fanline_\w*[a-z]\b/g),
    );
    // Only a server of several processes has these, and its own tests look for them.
    const ofGroups = ["fanline_processes", "fanline_process_deaths_total"];
    expect(
      named.filter(
        (name) => !ofGroups.includes(name) && !new RegExp(`^(# TYPE )?${name}\\b`, "m").test(text),
      ),
    ).toEqual([]);
  });
});

describeWith([postgresServer, redisServer], "through outages", () => {
  it("tells the truth of each dependency, and logs no secret and no post text", async () => {
    const [redisPassword, text] = ["redis-password-of-this-test", "words-meant-for-followers"];
    const [postgres, redis] = await Promise.all([startPostgres(), startRedis({ password: redisPassword })]);
    onTestFinished(async () => void (await Promise.all([postgres.stop(), redis.stop()])));
    const site = { databaseUrl: postgres.url, redisUrl: redis.url };
    const server = await startNode({ ...site, worker: false });
    const { api } = server;
    const token = await api.createToken({ account: "alice" });
    await api.post({ author: "alice", text });

    // No worker runs yet.
    const waiting = (await server.scrape()).values;
    expect(waiting['fanline_fanout_queue_depth{lane="light"}']).toBe(1);
    expect(waiting['fanline_fanout_lag_seconds{lane="light"}']).toBeGreaterThan(0);
    const worker = await startNode(site, "worker");
    await server.settled();
    expect((await worker.scrape()).values['fanline_posts_routed_total{route="push",reason="ordinary"}']).toBe(
      1,
    );
    expect((await worker.get("/metrics", token)).status).toBe(403);

    const ready = async () => (await fetch(`${server.url}/readyz`)).json();
    await redis.call("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", 1);
    expect(await ready()).toEqual({ status: "degraded", dependencies: { database: "up", cache: "down" } });
    await api.post({ author: "alice", text });
    await redis.call("CONFIG", "SET", "maxmemory", 0);
    await waitUntil("the cache to be up", async () => (await ready()).status === "ok");

    // A fault of the database's own, whose detail quotes the row.
    await postgres.query(`alter table fanline.posts add check (body not like '%refused%')`);
    await expect(api.post({ author: "alice", text: `${text} refused` })).rejects.toMatchObject({
      code: "internal",
    });
    await server.get(`/v1/accounts/alice/timeline?cursor=${text}`, token);
    await server.get(`/v1/status?key=${ADMIN_KEY}`, `${token}x`);

    await Promise.all([redis.kill(), postgres.stop()]);
    await expect(api.post({ author: "alice", text })).rejects.toMatchObject({ code: "unavailable" });
    for (const node of [server, worker]) {
      const { values } = await node.scrape();
      expect(values).toMatchObject({
        'fanline_dependency_up{dependency="database"}': 0,
        'fanline_dependency_up{dependency="cache"}': 0,
      });
      expect(values).not.toHaveProperty("fanline_dead_letters");
    }
    expect(await api.status()).toMatchObject({ status: "down", processes: [{ role: "server" }] });

    const logs = () => [...server.logLines, ...worker.logLines].join("");
    for (const said of ["A request failed", "Redis at", "following the log"])
      await waitUntil(`the log to say "${said}"`, () => logs().includes(said));
    for (const secret of [ADMIN_KEY, token, postgres.password, redisPassword, text])
      expect(logs()).not.toContain(secret);
  });
});
