import pg from "pg";
import { freshSchema, type Postgres } from "../support/servers/postgres.js";
import { waitUntil } from "../support/servers/process.js";
import { type Environment, FanlineProcess } from "./fanline-process.js";

export interface Layout {
  postgres: Postgres;
  /** For every process. */
  environment?: Environment;
  /** What differs for the workers. */
  workerEnvironment?: Environment;
  servers?: number;
  /** With none, the servers do the workers' jobs. */
  workers?: number;
}

/** Real processes on a schema of their own, watched from outside: over HTTP, and through Postgres. */
export class Deployment {
  private constructor(
    readonly postgres: Postgres,
    readonly schema: string,
    readonly servers: FanlineProcess[],
    readonly workers: FanlineProcess[],
    private readonly dependencies: string[],
  ) {}

  /** They all start at once, on a schema that does not exist yet. */
  static async start({ postgres, servers = 2, workers = 2, ...layout }: Layout): Promise<Deployment> {
    const schema = freshSchema();
    const common: Environment = {
      FANLINE_DATABASE_URL: postgres.url,
      FANLINE_DATABASE_SCHEMA: schema,
      ...layout.environment,
    };
    const several = (count: number, command: "serve" | "worker", own?: Environment) =>
      Promise.all(Array.from({ length: count }, () => FanlineProcess.start(command, { ...common, ...own })));
    const started = await Promise.all([
      several(servers, "serve", { FANLINE_WORKER: String(workers === 0) }),
      several(workers, "worker", layout.workerEnvironment),
    ]);
    const dependencies = ["database"];
    if (common.FANLINE_REDIS_URL) dependencies.push("cache");
    if (common.FANLINE_KAFKA_BROKERS || common.FANLINE_SQS_QUEUE_URL) dependencies.push("queue");
    return new Deployment(postgres, schema, ...started, dependencies);
  }

  get processes(): FanlineProcess[] {
    return [...this.servers, ...this.workers];
  }

  /** Waits until every process's `/readyz` names this dependency, and no other, as down. */
  async reports(down?: "database" | "cache" | "queue"): Promise<void> {
    const states = this.dependencies.map((name) => `${name}:${name === down ? "down" : "up"}`);
    const expected = [down === "database" ? 503 : 200, ...states].join(" ");
    await waitUntil(`/readyz to say "${expected}"`, async () => {
      const answers = await Promise.all(this.processes.map((each) => each.readiness()));
      if (answers.every((answer) => answer === expected)) return true;
      throw new Error(`It says ${answers.join(", ")}`);
    });
  }

  async count(table: "jobs" | "dead_letters"): Promise<number> {
    const [row] = await this.postgres.query(`select count(*) from ${this.schema}.${table}`);
    return Number(row?.count);
  }

  async drained(): Promise<void> {
    await waitUntil("the backlog to drain", async () => (await this.count("jobs")) === 0);
  }

  /** Runs the work in a transaction, whose locks stop processes at a chosen step. `blocked` says if one waits. */
  async holdingLocks<Result>(
    work: (locks: { take(sql: string): Promise<number>; blocked(): Promise<boolean> }) => Promise<Result>,
  ): Promise<Result> {
    const client = new pg.Client(this.postgres.url).on("error", () => {});
    await client.connect();
    const take = async (sql: string) => (await client.query(sql)).rowCount ?? 0;
    const waiters =
      "select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))";
    try {
      await client.query(`begin; set local search_path = ${this.schema}`);
      return await work({ take, blocked: async () => (await take(waiters)) > 0 });
    } finally {
      await client.end();
    }
  }

  async stop(): Promise<void> {
    await Promise.all(this.processes.map((each) => each.kill()));
  }
}
