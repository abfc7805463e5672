import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.js";
import { compiledCommand } from "../support/compiled.js";
import { tempFolder, waitUntil } from "../support/servers/process.js";

/** Without the developer's own settings, which could point a test at a real database. */
export const CLEAN_ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(FANLINE|npm)_/.test(name)),
);

/** A path that does not exist yet, and that needs quoting in a shell. */
export function freshDataDir() {
  return join(tempFolder("cli"), "it's data");
}

/** Starts a program that is killed, if need be, when the test ends. */
export function launch(command: string, args: string[], { env = {}, cwd = process.cwd() } = {}) {
  const child = spawn(command, args, { cwd, env: { ...CLEAN_ENVIRONMENT, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {});
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = once(child, "close").then(([code]) => ({ code, ...output }));
  return {
    child,
    output,
    ended,
    async printed(pattern: RegExp) {
      await waitUntil(String(pattern), () => pattern.test(output.stdout) || child.exitCode !== null);
      const match = pattern.exec(output.stdout);
      if (!match) throw new Error(`It ended without printing ${pattern}:\n${output.stderr}`);
      return match;
    },
    stop(signal: NodeJS.Signals) {
      child.kill(signal);
      return ended;
    },
  };
}

export function start(args: string[], env = {}) {
  return launch(process.execPath, [compiledCommand(), ...args], { env });
}

export function fanline(args: string[], { input = "" as string | Buffer, env = {} } = {}) {
  const { child, ended } = start(args, env);
  child.stdin.end(input);
  return ended;
}

export async function serve(dataDir: string) {
  const server = start(["serve", "--port", "0", "--data-dir", dataDir]);
  const [, url, keyFile] = await server.printed(/listening on (\S+)[\s\S]*Admin key: (.*)\n/);
  const key = readFileSync(keyFile, "utf8").trim();
  return { ...server, url, key, client: createClient({ url, token: key }) };
}
