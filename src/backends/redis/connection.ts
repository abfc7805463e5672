import { isIP } from "node:net";
import { Command, Redis, ReplyError } from "ioredis";
import type { Access, Address } from "./url.js";

export type Argument = string | number | Buffer;

const TICK_MS = 100;
const REPLY_TICKS = 10;
/** Name lookup, TCP, TLS and the greeting are several round trips. */
const DIAL_TICKS = 20;

/** The server answered, with an error. The connection itself is sound. */
export function isRefusal(error: unknown): error is Error {
  return error instanceof ReplyError;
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
    private readonly access: Access,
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
    if (this.access.database !== 0) await this.send("select", [this.access.database]);
  }

  /** Strings in the reply are buffers. */
  send(name: string, args: Argument[]): Promise<unknown> {
    return this.watch(this.redis.sendCommand(new Command(name, args)) as Promise<unknown>);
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
