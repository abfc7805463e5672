/**
 * An import's input, which can be read twice. A file stays open between the two readings, and the second stops where
 * the first did, so that no row is stored unchecked. A stream is copied as it is read (spool.ts).
 */
import { constants, createReadStream } from "node:fs";
import { access, type FileHandle, open, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { addAbortSignal, pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, refuse } from "../model/errors.js";
import { Spool } from "./spool.js";

/** A path, or a stream of bytes or text. */
export type ImportSource = string | AsyncIterable<Uint8Array | string>;

const PIECE_BYTES = 64 * 1024;
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);

/** Refuses a path that cannot be read. A pipe has no size. */
export async function sizeOfFile(path: string): Promise<number | undefined> {
  const stats = await access(path, constants.R_OK).then(
    () => stat(path),
    (error: NodeJS.ErrnoException) =>
      refuse(
        error.code === "ENOENT"
          ? `There is no file ${resolve(path)}. Check its name and folder.`
          : `Cannot read ${path} (${messageOf(error)}). Check its path and permissions.`,
      ),
  );
  if (stats.isDirectory()) refuse(`${path} is a folder. Name a file in it.`);
  return stats.isFile() ? stats.size : undefined;
}

/** Reads ahead until it has seen enough, and gives back what it saw and the whole sequence. */
export async function peek<Item>(
  items: AsyncGenerator<Item>,
  isEnough: (seen: Item[]) => boolean,
): Promise<[seen: Item[], all: AsyncGenerator<Item>]> {
  const seen: Item[] = [];
  let failure: { error: unknown } | undefined;
  try {
    while (!isEnough(seen)) {
      const next = await items.next();
      if (next.done) break;
      seen.push(next.value);
    }
  } catch (error) {
    if (seen.length === 0) throw error;
    // It is met in its turn, after the items before it.
    failure = { error };
  }
  async function* all(): AsyncGenerator<Item> {
    yield* seen;
    if (failure) throw failure.error;
    yield* items;
  }
  return [seen, all()];
}

export class InputFile {
  /** In the current reading, of the input as it is stored, before it is unzipped. */
  bytesRead = 0;
  private readonly spool = new Spool();
  private readings = 0;

  private constructor(
    private readonly input: FileHandle | Readable,
    private readonly signal: AbortSignal | undefined,
  ) {}

  static async open(source: ImportSource, signal?: AbortSignal): Promise<InputFile> {
    if (typeof source === "string" && (await sizeOfFile(source)) !== undefined) {
      return new InputFile(await open(source), signal);
    }
    const bytes = typeof source === "string" ? createReadStream(source) : source;
    const stream = bytes instanceof Readable ? bytes : Readable.from(bytes);
    // A failure before the first read is met by that read.
    stream.on("error", () => {});
    return new InputFile(signal ? addAbortSignal(signal, stream) : stream, signal);
  }

  /** The content, unzipped if it is gzip, in pieces of a bounded size. With `keep`, a second call gives it again. */
  async *pieces(keep = false): AsyncGenerator<Buffer> {
    const [start, all] = await peek(
      this.stored(keep),
      (seen) => Buffer.concat(seen).length >= GZIP_MAGIC.length,
    );
    const gzipped = Buffer.concat(start, GZIP_MAGIC.length).equals(GZIP_MAGIC);
    yield* gzipped ? pipeline(all, createGunzip({ chunkSize: PIECE_BYTES }), () => {}) : all;
  }

  async close(): Promise<void> {
    if (this.input instanceof Readable) this.input.destroy();
    else await this.input.close();
    await this.spool.close();
  }

  private chunks(): AsyncIterable<Uint8Array | string> {
    const again = this.readings++ > 0;
    if (this.input instanceof Readable) return again ? this.spool.read() : this.input;
    return this.input.createReadStream({
      start: 0,
      end: again ? this.bytesRead - 1 : undefined,
      autoClose: false,
    });
  }

  private async *stored(keep: boolean): AsyncGenerator<Buffer> {
    const chunks = this.chunks();
    this.bytesRead = 0;
    for await (const chunk of chunks) {
      const whole = Buffer.from(chunk);
      if (keep && this.input instanceof Readable) await this.spool.add(whole);
      for (let bytes = whole; bytes.length > 0; bytes = bytes.subarray(PIECE_BYTES)) {
        this.signal?.throwIfAborted();
        this.bytesRead += Math.min(bytes.length, PIECE_BYTES);
        yield bytes.subarray(0, PIECE_BYTES);
      }
    }
  }
}
