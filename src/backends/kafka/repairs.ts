/** What @platformatic/kafka 1.35 gets wrong about Kafka. Look at each again on an upgrade. */
import {
  type API,
  type Callback,
  type CompressionAlgorithmSpecification,
  type Consumer,
  compressionsAlgorithms,
  kGetApi,
  Reader,
} from "@platformatic/kafka";
import { decompress } from "fzstd";

const JAVA_SNAPPY_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const JAVA_SNAPPY_HEADER_BYTES = 16;
const BLOCK_LENGTH_BYTES = 4;
/** Where a fetch's session epoch is among its arguments. */
const SESSION_EPOCH_AT = 6;
const NO_SESSION = -1;

const rawSnappy = compressionsAlgorithms.snappy.decompressSync;

export function repairLibrary(): void {
  Reader.prototype.readTaggedFields = skipTaggedFields;
  // A topic's `compression.type` applies to Fanline's own messages too, so every codec must work.
  const codecs: Record<"snappy" | "zstd", CompressionAlgorithmSpecification> = compressionsAlgorithms;
  codecs.snappy.decompressSync = (data) => decompressSnappy(data.slice());
  // Node.js 20 has no zstd.
  if (!codecs.zstd.available) codecs.zstd.decompressSync = (data) => Buffer.from(decompress(data.slice()));
}

/** Each fetch would open a session and never use it, which soon takes all the broker's slots from other consumers. */
export function withoutFetchSessions(client: Consumer): Consumer {
  type AnyApi = API<unknown[], unknown>;
  const getApi = client[kGetApi].bind(client)<unknown[], unknown>;
  const getRepaired = (name: string, callback: Callback<AnyApi>): void =>
    getApi(name, (error, api) => {
      if (name !== "Fetch" || !api) return callback(error, api);
      const fetch = (...all: Parameters<AnyApi>): void =>
        Reflect.apply(api, undefined, all.with(SESSION_EPOCH_AT, NO_SESSION));
      callback(null, Object.assign(fetch, api));
    });
  return Object.assign(client, { [kGetApi]: getRepaired });
}

/** Without this, an answer that names a partition's new leader is misread from there on. */
function skipTaggedFields(this: Reader): void {
  for (let left = this.readUnsignedVarInt(); left > 0; left--) {
    this.readUnsignedVarInt();
    this.skip(this.readUnsignedVarInt());
  }
}

/** Brokers and Java clients write a header and then blocks, each after its length. Others write one bare block. */
function decompressSnappy(data: Buffer): Buffer {
  if (!JAVA_SNAPPY_MAGIC.equals(data.subarray(0, JAVA_SNAPPY_MAGIC.length))) return rawSnappy(data);
  const blocks: Buffer[] = [];
  for (let at = JAVA_SNAPPY_HEADER_BYTES; at < data.length; ) {
    const start = at + BLOCK_LENGTH_BYTES;
    at = start + data.readUInt32BE(at);
    blocks.push(rawSnappy(data.subarray(start, at)));
  }
  return Buffer.concat(blocks);
}
