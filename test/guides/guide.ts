import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { tempFolder } from "../support/servers/process.js";

const source = (path) => fileURLToPath(new URL(`../../src/${path}`, import.meta.url));

export const installed = (name: string) => createRequire(import.meta.url).resolve(name);

const PACKAGES = {
  fanline: source("index.ts"),
  "fanline/client": source("client/index.ts"),
  "better-sqlite3": installed("better-sqlite3"),
};

export function blocksOf(guide: string, language: string): string[] {
  const text = readFileSync(new URL(`../../docs/guides/${guide}.md`, import.meta.url), "utf8");
  return Array.from(
    text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms")),
    ([, code]) => code,
  );
}

/** Saves code in a folder of its own, with the packages that it imports found in this repository. */
export function saveModule(code: string, specifierOf = (path: string) => pathToFileURL(path).href): string {
  const file = join(tempFolder("guide"), "guide.mjs");
  const resolved = (whole, name) =>
    name in PACKAGES ? `from ${JSON.stringify(specifierOf(PACKAGES[name]))}` : whole;
  writeFileSync(file, code.replace(/from "(.*?)"/g, resolved));
  return file;
}
