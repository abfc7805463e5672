import { onTestFinished } from "vitest";
import { tempFolder } from "../support/servers/process.js";
import { run } from "../support/servers/programs.js";

/** A folder that holds only so much, until the test ends. Where none can be mounted, the test is skipped. */
export async function smallDisk(megabytes: number, skip: (reason: string) => never): Promise<string> {
  const folder = tempFolder("disk");
  await run("mount", ["-t", "tmpfs", "-o", `size=${megabytes}m`, "tmpfs", folder]).catch(() =>
    skip("cannot mount a tmpfs"),
  );
  onTestFinished(async () => void (await run("umount", ["--lazy", folder])));
  return folder;
}
