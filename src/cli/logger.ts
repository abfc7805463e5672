import { pino } from "pino";
import type { Settings } from "../settings/definitions.js";

export function createLogger({ logLevel }: Pick<Settings, "logLevel">): pino.Logger {
  return pino({ level: logLevel }, process.stderr);
}
