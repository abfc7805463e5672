import { afterAll, beforeAll, describe } from "vitest";
import { createClient } from "../../src/client/index.js";
import { populate } from "../formats/community.js";
import { startServer, type TestServer } from "../http/support.js";
import { describeWith } from "../support/servers/available.js";
import { type Postgres, postgresServer, startPostgres } from "../support/servers/postgres.js";

export interface Target {
  server: TestServer;
  posts: string[];
}

/** Runs a suite against a populated server on each database, as they refuse different values. */
export function onEachDatabase(suite: (target: Target) => void): void {
  function on(start?: () => Promise<Postgres>) {
    const target = {} as Target;
    let postgres: Postgres | undefined;
    beforeAll(async () => {
      postgres = await start?.();
      const settings = {
        databaseUrl: postgres?.url,
        adminKey: "k".repeat(32),
        tokenWritesPerMinute: 1e6,
        tokenWorkPerSecond: "10s",
      };
      target.server = await startServer(settings);
      target.posts = await populate(createClient({ url: target.server.url, token: settings.adminKey }));
    });
    afterAll(async () => {
      await target.server.stop();
      await postgres?.stop();
    });
    suite(target);
  }
  describe("on SQLite", () => on());
  describeWith([postgresServer], "on Postgres", () => on(startPostgres));
}
