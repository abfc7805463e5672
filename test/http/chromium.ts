import { chromium } from "playwright-core";
import { build } from "vite";
import { findProgram } from "../support/servers/programs.js";

const executablePath = findProgram("chromium");

export const browserNeed = {
  name: "Chromium",
  howToGet: "Install it with `apt-get install chromium`.",
  obtain: async () => executablePath ?? Promise.reject(new Error("it is not on the PATH")),
};

export const launchBrowser = () => chromium.launch({ executablePath });

/** A module and all that it imports, as an application's bundler would give it to a page. */
export async function bundle(entry: string): Promise<string> {
  const [{ output }] = await build({
    configFile: false,
    logLevel: "error",
    build: { write: false, lib: { entry, formats: ["es"] } },
  });
  return output[0].code;
}
