import type { LiveApi } from "../model/live.js";
import type { ClientOptions } from "./transport.js";

export function liveMethods(_options: ClientOptions): LiveApi {
  return {};
}
