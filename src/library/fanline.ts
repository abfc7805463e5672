import { FanlineError } from "../model/errors.js";
import type { FeedApi } from "../model/feed-api.js";
import { refusingOptions } from "../model/no-options.js";
import type { Scorer } from "../model/timeline.js";
import { type Logger, SILENT } from "../ports/logger.js";
import type { SettingOptions } from "../settings/definitions.js";
import { resolveSettings } from "../settings/resolve.js";
import { coreMethods } from "./core.js";
import { liveMethods } from "./live.js";
import { notificationMethods } from "./notifications.js";
import { openEngine } from "./open-engine.js";
import { type Operations, operationMethods } from "./operations.js";

export interface FanlineOptions extends SettingOptions {
  /** Told of outages and recoveries. A pino logger will do. */
  logger?: Logger;
  /** Scores posts for `order: "ranked"`, in place of the built-in scorer. */
  scorer?: Scorer;
}

/** Fanline inside your own process. */
export interface Fanline extends FeedApi, Operations {}

/** Settings that are not given come from the `FANLINE_…` environment variables, and then from their defaults. */
export async function openFanline(given: FanlineOptions = {}): Promise<Fanline> {
  if (typeof given !== "object" || given === null) {
    throw new FanlineError("invalid_setting", 'Options must be an object, such as { dataDir: "./feeds" }');
  }
  const { logger = SILENT, scorer, ...options } = given;
  const settings = resolveSettings(options, process.env);
  const engine = await openEngine(settings, logger, scorer);
  return refusingOptions({
    ...coreMethods(engine, settings),
    ...liveMethods(engine),
    ...notificationMethods(engine),
    ...operationMethods(engine),
  });
}
