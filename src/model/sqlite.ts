import { createRequire } from "node:module";
import type * as Binding from "@photostructure/sqlite";
import { FanlineError, messageOf } from "./errors.js";

export type Database = Binding.DatabaseSyncInstance;
export type Statement = Binding.StatementSyncInstance;

/** Loaded at first use, so that a machine which cannot run SQLite can still use Postgres. */
export function binding(): typeof Binding {
  try {
    return createRequire(import.meta.url)("@photostructure/sqlite");
  } catch (cause) {
    throw new FanlineError(
      "invalid_setting",
      `Cannot load SQLite on ${process.platform} ${process.arch} (${messageOf(cause).trim().split("\n")[0]}). ` +
        "Install Fanline's dependencies again on this machine. They hold SQLite for macOS, Windows and Linux with " +
        "musl or glibc 2.31, on x64 and arm64; elsewhere @photostructure/sqlite needs its install script and a compiler.",
      { cause },
    );
  }
}

/** The binding cuts a bound string at its first NUL, so text from outside is checked or escaped before it gets here. */
export function openDatabase(path: string, options: Binding.DatabaseSyncOptions = {}): Database {
  return new (binding().DatabaseSync)(path, { timeout: 5_000, ...options });
}

/** SQLite's primary result codes, from https://sqlite.org/rescode.html. */
export const RESULT = {
  busy: 5,
  locked: 6,
  noMemory: 7,
  readOnly: 8,
  io: 10,
  corrupt: 11,
  full: 13,
  cannotOpen: 14,
  protocol: 15,
  notADatabase: 26,
} as const;

/** Whether this is an error of SQLite's, with one of these results. */
export function failedWith(error: unknown, ...results: (keyof typeof RESULT)[]): error is Error {
  const { errcode = 0 } = (error ?? {}) as { errcode?: number };
  // The higher bits only refine the result.
  return results.some((result) => RESULT[result] === (errcode & 0xff));
}
