import { readdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const folder = fileURLToPath(new URL(".", import.meta.url));
const outdir = join(folder, "../dist/console");

const { metafile } = await build({
  absWorkingDir: folder,
  entryPoints: { main: "main.tsx", index: "index.html", icon: "icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox115", "safari16.4"],
  metafile: true,
});
await build({ entryPoints: [join(folder, "styles/main.css")], outdir, bundle: true, minify: true });

// The packages in the bundle ask that their licences travel with it.
const packages = Object.keys(metafile.inputs).flatMap((file) => /.*node_modules\/[^/]+/.exec(file) ?? []);
const licences = [...new Set(packages)].map(async (path) => {
  const name = (await readdir(join(folder, path))).find((file) => /^licen[cs]e/i.test(file)) as string;
  return `${basename(path)}\n\n${await readFile(join(folder, path, name), "utf8")}`;
});
await writeFile(join(outdir, "licences.txt"), (await Promise.all(licences)).join("\n\n"));
