import { type ChildProcess, execFileSync, type SpawnOptions, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const WAIT_MS = 90_000;
const STOP_GRACE_MS = 10_000;
const KEPT_OUTPUT_CHARACTERS = 20_000;
const NOBODY = 65_534;

/** Spawn options for a program that will not run as root. */
export const unprivileged: { uid?: number; gid?: number } =
  process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

/** Polls until the check gives something truthy. A check that throws is tried again. */
export async function waitUntil<Result>(
  what: string,
  check: () => Result | Promise<Result>,
  timeoutMs = WAIT_MS,
): Promise<NonNullable<Result>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  for (let pauseMs = 5; Date.now() < deadline; pauseMs = Math.min(pauseMs * 1.5, 100)) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(pauseMs);
  }
  throw new Error(`Waited ${timeoutMs} ms in vain for ${what}.`, { cause });
}

const portsGiven = new Set<number>();

/** Below the range that outgoing connections use, so that none takes the port while its server restarts. */
export function freePort(): Promise<number> {
  return waitUntil("a free port", async () => {
    const port = randomInt(10_000, 32_000);
    if (portsGiven.has(port)) return 0;
    portsGiven.add(port);
    const probe = createServer().listen(port, "127.0.0.1");
    await once(probe, "listening");
    await once(probe.close(), "close");
    return port;
  });
}

export async function acceptsConnections(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

/** A shell that outlives this process, however it ends, and clears up what it was last told about. */
const JANITOR = `
  while read -r kind value; do
    if [ "$kind" = pids ]; then pids=$value; else set -- "$@" "$value"; fi
  done
  [ -z "$pids" ] || { kill -9 $pids; sleep 1; }
  rm -rf -- "$@"`;
let janitor: Socket | undefined;
const running = new Set<number>();

function tellJanitor(line: string): void {
  if (!janitor) {
    const shell = spawn("sh", ["-c", JANITOR], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
    shell.unref();
    janitor = (shell.stdin as Socket).unref();
  }
  janitor.write(`${line}\n`);
}

function track(pids: readonly number[], action: "add" | "delete"): void {
  for (const pid of pids) running[action](pid);
  tellJanitor(`pids ${[...running].join(" ")}`);
}

/** An empty folder, removed when this process ends. Pass `unprivileged` to give it to that user. */
export function tempFolder(name: string, owner: typeof unprivileged = {}): string {
  const folder = mkdtempSync(join(tmpdir(), `fanline-${name}-`));
  tellJanitor(`folder ${folder}`);
  handOver(folder, owner);
  return folder;
}

export function handOver(path: string, { uid = -1, gid = -1 }: typeof unprivileged): void {
  chownSync(path, uid, gid);
}

export interface ProcessOptions extends Pick<SpawnOptions, "cwd" | "env" | "uid" | "gid"> {
  command: string;
  args: readonly string[];
  /** Polled until it is true. It is given what the process has printed since it started. */
  ready(output: string): boolean | Promise<boolean>;
  /** Asks for a clean shutdown. SIGTERM by default. */
  stopSignal?: NodeJS.Signals;
}

const alive = new Set<ManagedProcess>();

export async function stopLeftovers(): Promise<void> {
  await Promise.all(Array.from(alive, (each) => each.stop()));
}

/** A server under test. It can be started again on the same port and data, and never outlives the tests. */
export class ManagedProcess {
  /** The end of what it has printed since it last started. */
  output = "";
  #child: ChildProcess | undefined;
  #paused: number[] = [];

  constructor(private readonly options: ProcessOptions) {}

  /** Undefined while it is not running. */
  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Resolves once it is ready. Does nothing if it is running. */
  async start(): Promise<void> {
    if (this.#child) return;
    const { command, args, ready, cwd, env, uid, gid } = this.options;
    const child = spawn(command, args, { cwd, env, uid, gid, stdio: ["ignore", "pipe", "pipe"] });
    await once(child, "spawn");
    const pids = [child.pid as number];
    this.#child = child;
    this.output = "";
    alive.add(this);
    track(pids, "add");
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        this.output = (this.output + text).slice(-KEPT_OUTPUT_CHARACTERS);
      });
    }
    child.once("exit", () => {
      this.#child = undefined;
      alive.delete(this);
      track(pids, "delete");
    });
    try {
      await waitUntil(`${command} to be ready`, () => !this.#child || ready(this.output));
      if (!this.#child) throw new Error(`It ended with ${child.exitCode ?? child.signalCode}.`);
    } catch (cause) {
      await this.kill();
      throw new Error(`${command} did not start:\n${this.output}`, { cause });
    }
  }

  /** Shuts it down cleanly, and kills it if that takes too long. */
  async stop(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    this.resume();
    const impatience = setTimeout(() => this.kill(), STOP_GRACE_MS);
    child.kill(this.options.stopSignal);
    await once(child, "exit");
    clearTimeout(impatience);
  }

  /** Ends it and its children at once, as a crash would. */
  async kill(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    this.pause();
    this.#release("SIGKILL");
    await once(child, "exit");
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Freezes it and its children: connections stay open, and nothing answers. */
  pause(): void {
    const { pid } = this;
    if (!pid) return;
    signal([pid], "SIGSTOP");
    this.#paused = family(pid);
    track(this.#paused, "add");
    signal(this.#paused, "SIGSTOP");
  }

  resume(): void {
    this.#release("SIGCONT");
  }

  #release(name: NodeJS.Signals): void {
    signal(this.#paused, name);
    track(this.#paused.slice(1), "delete");
    this.#paused = [];
  }
}

export async function startProcess(options: ProcessOptions): Promise<ManagedProcess> {
  const managed = new ManagedProcess(options);
  await managed.start();
  return managed;
}

/** A process and then its descendants. Its process group will not do: Postgres gives each child its own. */
function family(pid: number): number[] {
  const table = execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid="], { encoding: "utf8" });
  const pairs = table.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const found = [pid];
  for (const member of found) {
    for (const [child, parent] of pairs) if (child && parent === member) found.push(child);
  }
  return found;
}

function signal(pids: readonly number[], name: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, name);
    } catch {
      // It has ended already.
    }
  }
}
