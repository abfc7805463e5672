import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import pg from "pg";
import type { Need } from "./available.js";
import { freePort, ManagedProcess, tempFolder, unprivileged } from "./process.js";
import { fetchFromConda, findProgram, run } from "./programs.js";
import type { Certificates } from "./tls.js";

const OLDEST_VERSION = 15;
const DEBIAN_VERSIONS = "/usr/lib/postgresql";

export const postgresServer = {
  name: "Postgres",
  howToGet: `Install version ${OLDEST_VERSION} or later, as with \`apt-get install postgresql\`, or install micromamba.`,
  /** Gives the folder of its programs. */
  async obtain(): Promise<string> {
    const debian = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS).sort().reverse() : [];
    const initdb = findProgram(
      "initdb",
      debian.map((version) => join(DEBIAN_VERSIONS, version, "bin")),
    );
    const installed = initdb && dirname(await realpath(initdb));
    if (installed && (await majorVersion(installed)) >= OLDEST_VERSION) return installed;
    const fetched = await fetchFromConda("postgresql");
    // As root, this fails if the project is in a folder that other users cannot enter.
    await majorVersion(fetched);
    return fetched;
  },
} satisfies Need;

async function majorVersion(programs: string): Promise<number> {
  const { stdout } = await run(join(programs, "postgres"), ["--version"], { ...unprivileged, cwd: "/" });
  return Number(/\d+/.exec(stdout));
}

export interface PostgresOptions {
  settings?: Record<string, string | number>;
  /** From `createCertificates(unprivileged)`. */
  tls?: Certificates;
  /** Starts as a standby of this server, from a copy of its data. */
  standbyOf?: Postgres;
  /** Keeps its data here, and starts from what an earlier server left. */
  folder?: string;
}

/** A throwaway server. Its superuser is `fanline`, and its database `postgres`. */
export class Postgres extends ManagedProcess {
  readonly url: string;

  constructor(
    programs: string,
    data: string,
    readonly port: number,
    readonly password: string,
    settings: Record<string, string | number>,
  ) {
    const all = {
      port,
      listen_addresses: "127.0.0.1",
      unix_socket_directories: "",
      dynamic_shared_memory_type: "mmap",
      ...settings,
    };
    super({
      ...unprivileged,
      command: join(programs, "postgres"),
      args: ["-D", data, ...Object.entries(all).map(([name, value]) => `--${name}=${value}`)],
      cwd: data,
      stopSignal: "SIGINT",
      ready: (output) => /ready to accept (read-only )?connections/.test(output),
    });
    this.url = this.urlWith({});
  }

  /** This server's URL with some parts changed, such as the port of a proxy. */
  urlWith({ user = "fanline", password = this.password, port = this.port, database = "postgres" }): string {
    return `postgres://${user}:${password}@127.0.0.1:${port}/${database}`;
  }

  /** Runs SQL as the superuser, on a connection of its own. */
  async query<Row extends pg.QueryResultRow>(sql: string, parameters?: unknown[]): Promise<Row[]> {
    const client = new pg.Client(this.url).on("error", () => {});
    await client.connect();
    try {
      return (await client.query<Row>(sql, parameters)).rows;
    } finally {
      await client.end();
    }
  }
}

/** A name that no other test has used. */
export function freshSchema(): string {
  return `test_${randomBytes(6).toString("hex")}`;
}

export async function startPostgres(options: PostgresOptions = {}): Promise<Postgres> {
  const { settings, tls, standbyOf, folder } = options;
  const programs = await postgresServer.obtain();
  const cwd = folder ?? tempFolder("postgres", unprivileged);
  const [data, passwordFile] = [join(cwd, "data"), join(cwd, "password")];
  const fresh = !existsSync(data);
  if (fresh) writeFileSync(passwordFile, standbyOf?.password ?? randomBytes(12).toString("hex"));
  const password = readFileSync(passwordFile, "utf8");
  const [program, ...args] = standbyOf
    ? ["pg_basebackup", "--write-recovery-conf", "--checkpoint=fast", `--dbname=${standbyOf.url}`]
    : ["initdb", "-U", "fanline", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale"];
  if (fresh)
    await run(join(programs, program as string), [...args, "--no-sync", "-D", data], {
      ...unprivileged,
      cwd,
    });
  const server = new Postgres(programs, data, await freePort(), password, {
    // Tests kill processes and never the machine, so what the kernel holds is safe.
    fsync: "off",
    ...(tls && { ssl: "on", ssl_cert_file: tls.certFile, ssl_key_file: tls.keyFile }),
    ...settings,
  });
  await server.start();
  return server;
}

/** Every flush takes 2 ms longer, as it does with a synchronous standby. Postgres waits only if `fsync` is on. */
export const SLOW_FLUSH = { fsync: "on", commit_delay: 2_000, commit_siblings: 0 };
