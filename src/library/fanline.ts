import type { FeedApi, OperatorApi } from "../engine/api.js";
import { FanlineError } from "../model/errors.js";
import { APPLICATION } from "../model/principal.js";
import type { Scorer } from "../model/timeline.js";
import { type Logger, SILENT } from "../ports/logger.js";
import type { SettingOptions } from "../settings/definitions.js";
import { resolveSettings } from "../settings/resolve.js";
import { type LocalApi, localMethods } from "./local.js";
import { methodsOf } from "./methods.js";
import { openEngine } from "./open-engine.js";

export interface FanlineOptions extends SettingOptions {
  /** Told of outages and recoveries. A pino logger will do. */
  logger?: Logger;
  /** Scores posts for `order: "ranked"`, in place of the built-in scorer. */
  scorer?: Scorer;
}

/** Fanline inside your own process. */
export interface Fanline extends FeedApi, OperatorApi, LocalApi {}

/** Settings that are not given come from the `FANLINE_…` environment variables, and then from their defaults. */
export async function openFanline(given: FanlineOptions = {}): Promise<Fanline> {
  if (typeof given !== "object" || given === null) {
    throw new FanlineError("invalid_setting", 'Options must be an object, such as { dataDir: "./feeds" }');
  }
  const { logger = SILENT, scorer, ...options } = given;
  const settings = resolveSettings(options, process.env);
  const engine = await openEngine(settings, logger, scorer);
  engine.services.signToken = async (request) => {
    const { loadCredentials } = await import("../auth/credentials.js");
    return (await loadCredentials(settings)).signToken(request);
  };
  return { ...methodsOf(engine, APPLICATION), ...localMethods(engine) };
}
