import type { Engine } from "../../src/engine/engine.js";
import { methodsOf } from "../../src/library/methods.js";
import { APPLICATION } from "../../src/model/principal.js";

/** The library's methods on an engine, for the application or for the claims of a token. */
export const feedsOf = (engine: Engine, token?: object) =>
  methodsOf(engine, token ? { kind: "account", ...token } : APPLICATION);

export const writeOne = async (engine: Engine, write: object, token?: object) =>
  (await feedsOf(engine, token).batch([write]))[0];
