import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Need } from "../support/servers/available.js";
import { fetchOnce, findProgram, run } from "../support/servers/programs.js";

/** conda-forge's Prometheus has no promtool. Debian's is only unpacked, since installing it would start a server. */
async function unpack(folder: string): Promise<void> {
  const download = (name: string) => run("apt-get", ["download", name], { cwd: folder });
  // It has a package of its own from Debian 13 on.
  await download("promtool").catch(() => download("prometheus"));
  await run("dpkg-deb", ["--extract", readdirSync(folder)[0], "."], { cwd: folder });
}

export const promtoolProgram = {
  name: "promtool",
  howToGet: "Put it on the PATH; it comes with Prometheus. On Debian, `apt-get update` lets it be fetched.",
  obtain: async () =>
    findProgram("promtool") ?? join(await fetchOnce("promtool", unpack), "usr/bin/promtool"),
} satisfies Need;

/** Rejects, with what it printed, unless it exits with 0. */
export async function promtool(args: string[], input = ""): Promise<string> {
  const running = run(await promtoolProgram.obtain(), args);
  running.child.stdin.on("error", () => {}).end(input);
  const { stdout, stderr } = await running;
  return stdout + stderr;
}
