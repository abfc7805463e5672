import type { Engine } from "../engine/engine.js";
import type { LiveApi } from "../model/live.js";

export function liveMethods(_engine: Engine): LiveApi {
  return {};
}
