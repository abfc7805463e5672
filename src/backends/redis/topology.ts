import { FanlineError } from "../../model/errors.js";
import type { Logger } from "../../ports/logger.js";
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
  private discovery: Promise<unknown> | undefined;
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
  discover(): Promise<unknown> {
    this.discovery ??= this.primaries().finally(() => {
      this.discovery = undefined;
    });
    return this.discovery;
  }

  async identity(expected: string | undefined): Promise<string> {
    const identity = await this.replicationIds();
    if (expected === undefined || identity === expected) return identity;
    // It may be this process that is behind, still connected to a primary that its name has left.
    for (const server of this.servers.values()) this.doubt(server);
    return this.replicationIds();
  }

  /** A primary takes a new one whenever it starts or is promoted. */
  private async replicationIds(): Promise<string> {
    const ids = await Promise.all(
      (await this.primaries()).map(async (server) => {
        const info = String(await ask(server, "info", "replication"));
        const id = /^master_replid:(\w{40})/m.exec(info)?.[1];
        if (id && /^role:master/m.test(info)) return id;
        this.doubt(server);
        throw server.unavailable("it is not a primary");
      }),
    );
    return ids.sort().join(",");
  }

  /** Any node will do for a slot with no known owner: it redirects, or says that the cluster is down. */
  ownerOf(group: number): Server {
    return this.owners[group] ?? this.seed;
  }

  /** The server that a MOVED or ASK from `origin` points to. */
  redirected(origin: Server, target: string, movedGroup: number | undefined): Server {
    const colon = target.lastIndexOf(":");
    const server = this.announced(origin, target.slice(0, colon), Number(target.slice(colon + 1)));
    if (movedGroup !== undefined) this.owners[movedGroup] = server;
    return server;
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

  private async primaries(): Promise<Server[]> {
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
    return [...primaries];
  }

  private async viewFrom(origin: Server): Promise<{ origin: Server; ranges?: SlotRange[] }> {
    const info = String(await ask(origin, "info", "cluster", "persistence"));
    if (/^loading:1/m.test(info)) throw origin.unavailable("it is loading its data");
    if (!/^cluster_enabled:1/m.test(info)) {
      if (origin === this.seed) return { origin };
      throw origin.unavailable("it is no longer part of the cluster");
    }
    const [state, ranges] = await Promise.all([
      ask(origin, "cluster", "info"),
      ask(origin, "cluster", "slots"),
    ]);
    if (!/^cluster_state:ok/m.test(String(state))) throw origin.unavailable("the cluster is down");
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

function ask(server: Server, name: string, ...args: string[]): Promise<unknown> {
  return server.send(name, args).catch((error) => {
    throw server.unavailable(error);
  });
}
