import { freePort, waitUntil } from "./process.js";
import { HOST, type RedisOptions, type RedisServer, startRedis } from "./redis.js";

const SLOTS = 16_384;

/** A slot on its way between shards. */
export interface Migration {
  /** Moves up to this many of its keys. */
  moveKeys(count: number): Promise<void>;
  /** Moves the rest, and hands the slot over. */
  finish(): Promise<void>;
}

/** Nodes fail over only when told to, so that a busy machine cannot cause it. */
export class RedisCluster {
  /** The first three own the slots at the start. */
  readonly nodes: RedisServer[] = [];

  constructor(private readonly options: RedisOptions) {}

  get url(): string {
    return this.node(0).url;
  }

  node(index: number): RedisServer {
    return this.nodes[index] as RedisServer;
  }

  /** Adds a primary that owns this range of slots, or none. */
  async addShard(slots?: [first: number, last: number]): Promise<RedisServer> {
    const busPort = await freePort();
    const settings = {
      "cluster-enabled": "yes",
      "cluster-port": busPort,
      "cluster-replica-no-failover": "yes",
      "cluster-allow-replica-migration": "no",
      ...this.options.settings,
    };
    const node = await startRedis({ ...this.options, settings });
    const others = this.running();
    this.nodes.push(node);
    if (slots) await node.call("CLUSTER", "ADDSLOTSRANGE", ...slots);
    await node.call("CLUSTER", "SET-CONFIG-EPOCH", slots ? this.nodes.length : 0);
    for (const other of others) await other.call("CLUSTER", "MEET", HOST, node.port, busPort);
    if (!slots) await this.agreed();
    return node;
  }

  async addReplica(primary: RedisServer): Promise<RedisServer> {
    const replica = await this.addShard();
    await replica.call("CLUSTER", "REPLICATE", await idOf(primary));
    await replica.synced();
    return replica;
  }

  /** The replica takes its primary's slots, whether or not that is alive. */
  async failOver(replica: RedisServer): Promise<void> {
    await replica.call("CLUSTER", "FAILOVER", "TAKEOVER");
    await this.agreed();
  }

  async ownerOf(slot: number): Promise<RedisServer> {
    const ranges = await slotsSeenBy(this.running()[0] as RedisServer);
    const [, , port] = ranges.find(([first, last]) => first <= slot && slot <= last) ?? [];
    return this.nodes.find((node) => node.port === port) as RedisServer;
  }

  /** The slots that hold keys on this node. */
  slotsInUse(node: RedisServer): Promise<number[]> {
    return node.session(async (client) => {
      const slots = await Promise.all((await client.keys("*")).map((key) => client.cluster("KEYSLOT", key)));
      return [...new Set(slots)];
    });
  }

  async beginMigration(slot: number, target: RedisServer): Promise<Migration> {
    const source = await this.ownerOf(slot);
    const targetId = await idOf(target);
    await target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", await idOf(source));
    await source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", targetId);
    const login = this.options.password ? ["AUTH", this.options.password] : [];
    const moveKeys = async (count: number) => {
      const keys = await source.call<string[]>("CLUSTER", "GETKEYSINSLOT", slot, count);
      if (keys.length === 0) return;
      await source.call("MIGRATE", HOST, target.port, "", 0, 30_000, ...login, "KEYS", ...keys);
    };
    const finish = async () => {
      await moveKeys(1_000_000);
      for (const node of new Set([target, source, ...this.running()])) {
        if ((await node.info("role")) === "master")
          await node.call("CLUSTER", "SETSLOT", slot, "NODE", targetId);
      }
    };
    return { moveKeys, finish };
  }

  async reshard(slots: readonly number[], target: RedisServer): Promise<void> {
    for (const slot of slots) await (await this.beginMigration(slot, target)).finish();
  }

  /** Resolves once every running node knows the others, is serving, and has the same map of the slots. */
  async agreed(): Promise<void> {
    await waitUntil("the cluster to agree", async () => {
      const views = await Promise.all(
        this.running().map(async (node) => {
          const known = await node.call("CLUSTER", "NODES");
          const met =
            !known.includes("handshake") && this.running().every(({ port }) => known.includes(`:${port}@`));
          const serving = (await node.call("CLUSTER", "INFO")).includes("cluster_state:ok");
          return met && serving && String(await slotsSeenBy(node));
        }),
      );
      return views.every((view) => view && view === views[0]);
    });
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }

  private running(): RedisServer[] {
    return this.nodes.filter((node) => node.pid);
  }
}

export async function startRedisCluster(options: RedisOptions = {}): Promise<RedisCluster> {
  const cluster = new RedisCluster(options);
  const edge = (shard: number) => Math.round((shard * SLOTS) / 3);
  for (const shard of [0, 1, 2]) await cluster.addShard([edge(shard), edge(shard + 1) - 1]);
  await cluster.agreed();
  return cluster;
}

function idOf(node: RedisServer): Promise<string> {
  return node.call("CLUSTER", "MYID");
}

async function slotsSeenBy(node: RedisServer): Promise<[first: number, last: number, port: number][]> {
  const ranges = await node.call<[number, number, [string, number]][]>("CLUSTER", "SLOTS");
  return ranges.map(([first, last, [, port]]) => [first, last, port]);
}
