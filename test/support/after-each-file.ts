// Files take turns in a few processes, so that the source is loaded and optimised once in each. None may leave a trace.
import { afterAll, vi } from "vitest";
import { forgetServers } from "./deployments.js";
import { stopLeftovers } from "./servers/process.js";

const environment = { ...process.env };

afterAll(async () => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, environment);
  forgetServers();
  await stopLeftovers();
});
