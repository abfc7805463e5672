import { randomBytes } from "node:crypto";
import { createWriteStream } from "node:fs";
import { open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { z } from "zod";
import type { Engine } from "../engine/engine.js";
import { refuse } from "../model/errors.js";
import { parse } from "../model/parse.js";
import { APPLICATION } from "../model/principal.js";
import { closingLine, HEADER } from "./export-format.js";
import { signalField } from "./options.js";

/** A path, or a stream, which is left open. */
export type ExportDestination = string | NodeJS.WritableStream;

export interface ExportOptions {
  signal?: AbortSignal;
}

function toLines(objects: readonly object[]): string {
  return objects.map((object) => `${JSON.stringify(object)}\n`).join("");
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}

/** The path holds either what it held before or the whole of the new file, even after a crash. */
async function replaceFile(
  path: string,
  write: (file: NodeJS.WritableStream) => Promise<void>,
): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  // A pipe or a device is written to, never replaced.
  if (existing && !existing.isFile()) return write(createWriteStream(path));
  const target = existing ? await realpath(path) : path;
  const partial = `${target}.${randomBytes(4).toString("hex")}.partial`;
  const file = await open(partial, "wx", 0o600);
  try {
    await write(file.createWriteStream({ flush: true }));
    await rename(partial, target);
    await syncFolder(dirname(target));
  } finally {
    await rm(partial, { force: true });
  }
}

/** Writes one snapshot of everything as JSON Lines, gzipped if the path ends in `.gz`. */
export async function exportAll(
  engine: Pick<Engine, "exportRecords" | "notificationsRecorded">,
  destination: ExportDestination,
  options: ExportOptions = {},
): Promise<{ records: number }> {
  const { signal } = parse(z.strictObject({ signal: signalField.optional() }), options, "options");
  if (typeof destination === "string" && /\.[ct]sv(\.gz)?$/i.test(destination)) {
    refuse("An export is JSON Lines, not a table. Give it a name that ends in .jsonl or .jsonl.gz");
  }
  let records = 0;
  async function* lines(): AsyncGenerator<string> {
    yield toLines([HEADER]);
    await engine.notificationsRecorded();
    for await (const chunk of engine.exportRecords(APPLICATION)) {
      records += chunk.length;
      yield toLines(chunk);
    }
    yield toLines([closingLine(records)]);
  }

  if (typeof destination !== "string") await pipeline(lines, destination, { end: false, signal });
  else {
    await replaceFile(destination, (file) =>
      /\.gz$/i.test(destination)
        ? pipeline(lines, createGzip(), file, { signal })
        : pipeline(lines, file, { signal }),
    ).catch((error: NodeJS.ErrnoException) => {
      if (!error.syscall || error.code === "EPIPE") throw error;
      refuse(
        `Cannot write ${destination} (${error.code}). Name a file in a folder that exists, has room, and is yours to write to.`,
      );
    });
  }
  return { records };
}
