import { copyFileSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { compiledCommand } from "../support/compiled.js";
import { tempFolder } from "../support/servers/process.js";

export const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync("docs", { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export const read = (page: string) => readFileSync(page, "utf8");

export function blocksOf(page: string, language: string): string[] {
  return Array.from(
    read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms")),
    ([, code]) => code,
  );
}

/** Saves code in a folder of its own, where `fanline` is this repository, compiled, and its packages are at hand. */
export function saveModule(code: string): string {
  const folder = tempFolder("guide");
  copyFileSync("package.json", join(folder, "package.json"));
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  symlinkSync(dirname(dirname(compiledCommand())), join(folder, "dist"));
  writeFileSync(join(folder, "guide.ts"), code);
  return join(folder, "guide.ts");
}
