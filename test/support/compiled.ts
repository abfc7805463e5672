import { execFileSync } from "node:child_process";
import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { tempFolder } from "./servers/process.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

function compile(): string {
  const folder = tempFolder("build");
  const flags = ["--noCheck", "--declaration", "false", "--outDir", join(folder, "dist")];
  execFileSync(join(ROOT, "node_modules/.bin/tsc"), ["-p", ROOT, ...flags]);
  copyFileSync(join(ROOT, "package.json"), join(folder, "package.json"));
  for (const shared of ["node_modules", "dist/console"])
    symlinkSync(join(ROOT, shared), join(folder, shared));
  return join(folder, "dist/cli/main.js");
}

/** The command, compiled once a run: it is started again and again, and is much slower if it compiles as it loads. */
export function compiledCommand(): string {
  process.env.COMPILED_FANLINE ??= compile();
  return process.env.COMPILED_FANLINE;
}

/** Vitest's global set-up. Its workers inherit the variable. */
export function setup(): void {
  compiledCommand();
}
