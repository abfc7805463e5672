import { randomUUID } from "node:crypto";
import { type FileHandle, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { refuse } from "../model/errors.js";

const BYTES_IN_MEMORY = 4 * 1024 * 1024;

/** It has no name once it is open, so it vanishes with the process. */
async function openNameless(): Promise<FileHandle> {
  const path = join(tmpdir(), `fanline-import-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  await rm(path);
  return file;
}

/** A copy of a stream, by which it can be read again. All but its last few megabytes are on disk. */
export class Spool {
  private file: FileHandle | undefined;
  private held: Buffer[] = [];
  private heldBytes = 0;

  async add(bytes: Buffer): Promise<void> {
    this.held.push(bytes);
    // A piece costs memory beyond its bytes.
    this.heldBytes += bytes.length + 128;
    if (this.heldBytes < BYTES_IN_MEMORY) return;
    try {
      this.file ??= await openNameless();
      await this.file.writeFile(Buffer.concat(this.held));
    } catch (error) {
      refuse(
        `Cannot keep a copy of the input in ${tmpdir()} while it is checked (${(error as NodeJS.ErrnoException).code}). ` +
          "Import it from a file, or set TMPDIR to a folder that has room.",
      );
    }
    [this.held, this.heldBytes] = [[], 0];
  }

  async *read(): AsyncGenerator<Buffer> {
    if (this.file) yield* this.file.createReadStream({ start: 0, autoClose: false });
    yield* this.held;
  }

  async close(): Promise<void> {
    await this.file?.close();
  }
}
