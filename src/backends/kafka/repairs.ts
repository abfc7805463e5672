/** What @platformatic/kafka 1.35 cannot read as Kafka writes it. Look at each again on an upgrade. */
import { type CompressionAlgorithmSpecification, compressionsAlgorithms, Reader } from "@platformatic/kafka";
import { decompress } from "fzstd";

const JAVA_SNAPPY_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const JAVA_SNAPPY_HEADER_BYTES = 16;
const BLOCK_LENGTH_BYTES = 4;

const rawSnappy = compressionsAlgorithms.snappy.decompressSync;

export function repairLibrary(): void {
  Reader.prototype.readTaggedFields = skipTaggedFields;
  // A topic's `compression.type` applies to Fanline's own messages too, so every codec must work.
  const codecs: Record<"snappy" | "zstd", CompressionAlgorithmSpecification> = compressionsAlgorithms;
  codecs.snappy.decompressSync = (data) => decompressSnappy(data.slice());
  // Node.js 20 has no zstd.
  if (!codecs.zstd.available) codecs.zstd.decompressSync = (data) => Buffer.from(decompress(data.slice()));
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
