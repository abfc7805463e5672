import { FanlineError } from "../../model/errors.js";
import type { Logger } from "../../ports/logger.js";
import { isRefusal } from "./connection.js";
import { GROUPS } from "./keys.js";
import { Server } from "./server.js";
import { type Address, type Login, nameOf } from "./url.js";

const RECHECK_MS = 250;

type SlotRange = [first: number, last: number, primary: [host: Buffer | null, port: number]];

/** Which server holds which group of readers. A single server holds them all. */
export class Topology {
  /** Undefined until the deployment has first answered. */
  clustered: boolean | undefined;
  private readonly seed: Server;
  private readonly servers = new Map<string, Server>();
  private readonly doubted = new Set<Server>();
  private owners: (Server | undefined)[] = [];
  private discovery: Promise<void> | undefined;
  private recheck: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    seed: Address,
    private readonly access: Login,
    private readonly logger: Logger,
  ) {
    this.seed = this.serverAt(seed);
  }

  /** Resolves once `clustered` is known. */
  discover(): Promise<void> {
    this.discovery ??= this.survey().finally(() => {
      this.discovery = undefined;
    });
    return this.discovery;
  }

  /** The same, over new connections. */
  async rediscover(): Promise<void> {
    await this.discovery?.catch(() => {});
    for (const server of this.servers.values()) this.doubt(server);
    await this.discover();
  }

  /** Any node will do for a slot with no known owner: it redirects, or says that the cluster is down. */
  ownerOf(group: number): Server {
    return this.owners[group] ?? this.seed;
  }

  /** Follows a MOVED from `origin`. */
  moved(origin: Server, target: string, group: number): void {
    const colon = target.lastIndexOf(":");
    this.owners[group] = this.announced(origin, target.slice(0, colon), Number(target.slice(colon + 1)));
  }

  /** The name of a server that has the wrong role or history may point to another machine by now. */
  doubt(server: Server): void {
    this.doubted.add(server);
  }

  recheckSoon(): void {
    if (this.closed) return;
    this.recheck ??= setTimeout(() => {
      this.recheck = undefined;
      this.discover().catch(() => {}); // The next call that fails asks again.
    }, RECHECK_MS).unref();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.recheck);
    for (const server of this.servers.values()) server.close();
  }

  private async survey(): Promise<void> {
    for (const server of this.doubted) server.reconnect();
    this.doubted.clear();
    const views = [...this.servers.values()].map((server) => this.viewFrom(server));
    const { origin, ranges } = await Promise.any(views).catch((all: AggregateError) => {
      throw all.errors[0];
    });
    this.clustered = ranges !== undefined;
    const shards = (ranges ?? []).map(([first, last, [host, port]]) => {
      return { first, last, server: this.announced(origin, String(host ?? ""), port) };
    });
    this.owners = GROUPS.map(({ slot }) => shards.find((s) => s.first <= slot && slot <= s.last)?.server);
    const primaries = new Set(ranges ? shards.map(({ server }) => server) : [this.seed]);
    for (const server of this.servers.values()) {
      if (server === this.seed || primaries.has(server)) continue;
      this.servers.delete(server.name);
      server.close();
    }
  }

  private async viewFrom(origin: Server): Promise<{ origin: Server; ranges?: SlotRange[] }> {
    let state: unknown;
    try {
      state = await origin.send("cluster", ["info"]);
    } catch (error) {
      // Hosted services each have their own words for having no such command.
      if (!isRefusal(error) || !/^(ERR|NOPERM) /.test(error.message)) throw origin.unavailable(error);
      if (origin === this.seed) return { origin };
      throw origin.unavailable("it is no longer part of the cluster");
    }
    if (!/^cluster_state:ok/m.test(String(state))) throw origin.unavailable("the cluster is down");
    const ranges = await origin.send("cluster", ["slots"]).catch((error) => {
      throw origin.unavailable(error);
    });
    return { origin, ranges: ranges as SlotRange[] };
  }

  /** A node that announces no host is on the same one as the node that named it. */
  private announced(origin: Server, host: string, port: number): Server {
    return this.serverAt({ host: host || origin.address.host, port });
  }

  private serverAt(address: Address): Server {
    if (this.closed) throw new FanlineError("unavailable", "The Redis cache is closed.");
    const server = this.servers.get(nameOf(address)) ?? new Server(address, this.access, this.logger);
    this.servers.set(server.name, server);
    return server;
  }
}
