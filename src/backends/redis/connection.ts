import { isIP } from "node:net";
import { Command, Redis, ReplyError } from "ioredis";
import type { Address, Login } from "./url.js";

/** Strings are ASCII. */
export type Argument = string | number | Buffer;

const TICK_MS = 100;
const REPLY_TICKS = 10;
/** Name lookup, TCP, TLS and the greeting are several round trips. */
const DIAL_TICKS = 20;
const SMALL_COMMAND_ARGUMENTS = 100;

/** The server answered, with an error. The connection itself is sound. */
export function isRefusal(error: unknown): error is Error {
  return error instanceof ReplyError;
}

/** Encodes its arguments in one pass. ioredis takes several for each, which is a third of the cost of a push. */
class BulkCommand extends Command {
  constructor(
    name: string,
    private readonly values: readonly Argument[],
  ) {
    super(name);
  }

  override toWritable(): Buffer {
    let text = `*${this.values.length + 1}\r\n$${this.name.length}\r\n${this.name}\r\n`;
    for (const value of this.values) {
      const bytes = typeof value === "object" ? value.toString("latin1") : String(value);
      text += `$${bytes.length}\r\n${bytes}\r\n`;
    }
    return Buffer.from(text, "latin1");
  }
}

/** One socket, used until it fails. Nothing is queued for, or sent again on, another. */
export class Connection {
  /** Why the connection ended, once it has. */
  failure: Error | undefined;
  /** Whether it ended because the server stopped answering. */
  hung = false;
  private readonly redis: Redis;
  private readonly waiting = new Set<(error: Error) => void>();
  private readonly watchdog = setInterval(() => this.tick(), TICK_MS).unref();
  private silentTicks = 0;
  private bytesRead = 0;
  private retired = false;

  constructor(
    { host, port }: Address,
    private readonly access: Login,
    private readonly onEnd: () => void,
  ) {
    const { username, password, tls } = access;
    this.redis = new Redis({
      host,
      port,
      username,
      password,
      tls: tls && { ...tls, servername: isIP(host) ? undefined : host },
      lazyConnect: true,
      retryStrategy: null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      disableClientInfo: true,
      maintNotifications: "disabled",
      connectTimeout: 0,
      disconnectTimeout: 0,
    });
    this.redis.on("error", (error) => this.end(error));
    this.redis.on("end", () => this.end(new Error("the connection was closed")));
  }

  async open(): Promise<void> {
    await this.watch(this.redis.connect());
    // Left to ioredis, a refused SELECT would carry on in database 0.
    if (this.access.database !== 0) await this.watch(this.redis.select(this.access.database));
  }

  /** Strings in the reply are buffers. */
  send(name: string, args: Argument[]): Promise<unknown> {
    const { stream } = this.redis;
    // On a Cluster a batch is many small commands, which share one write. Large ones leave at once, so that Redis
    // works on one while the next is made.
    if (args.length < SMALL_COMMAND_ARGUMENTS && !stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return this.watch(this.redis.sendCommand(new BulkCommand(name, args)) as Promise<unknown>);
  }

  /** A server whose writes are paused still greets new connections. Any answer to this will do. */
  async probeWrites(): Promise<void> {
    await this.send("eval", ["#!lua\nreturn 1", 0]).catch((error) => {
      if (!isRefusal(error)) throw error;
    });
  }

  /** Ends the connection once it has been answered. */
  retire(): void {
    this.retired = true;
  }

  end(reason: Error): void {
    if (this.failure) return;
    this.failure = reason;
    clearInterval(this.watchdog);
    this.redis.disconnect();
    for (const reject of this.waiting) reject(reason);
    this.onEnd();
  }

  private watch<T>(reply: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.waiting.add(reject);
      reply.then(
        (value) => {
          this.waiting.delete(reject);
          resolve(value);
        },
        (error) => {
          this.waiting.delete(reject);
          reject(error);
        },
      );
    });
  }

  /**
   * Silence is counted in ticks and not by the clock: however long this process is busy, that is one tick,
   * and the socket is read before the next.
   */
  private tick(): void {
    if (this.retired && this.waiting.size === 0) this.end(new Error("the connection was replaced"));
    const bytesRead = this.redis.stream?.bytesRead ?? 0;
    this.silentTicks = this.waiting.size > 0 && bytesRead === this.bytesRead ? this.silentTicks + 1 : 0;
    this.bytesRead = bytesRead;
    const allowed = this.redis.status === "ready" ? REPLY_TICKS : DIAL_TICKS;
    if (this.silentTicks < allowed) return;
    this.hung = true;
    this.end(new Error(`no answer in ${allowed * TICK_MS} ms`));
  }
}
