import type { IncomingHttpHeaders } from "node:http";
import { FanlineError, messageOf, refuse } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import { NOT_JSON } from "./problem.js";

/** Well past any valid body, so that `data` that is a little too deep gets the engine's own, more exact, error. */
const MAX_DEPTH = 2 * LIMITS.dataDepth;
/** In one array or object. Likewise: `data` at its largest has half as many. */
const MAX_ITEMS = LIMITS.dataBytes;
const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i;
const UTF8 = new TextDecoder("utf-8", { fatal: true });
const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** Runs before the parser, which would build two million arrays, nested or in a row, before anything could object. */
function checkShape(bytes: Buffer): void {
  let depth = 0;
  const items = new Uint32Array(MAX_DEPTH + 1);
  let quoted = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) quoted = !quoted;
    else if (quoted) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (++depth > MAX_DEPTH)
        refuse(`The body is nested too deeply; data may be nested at most ${LIMITS.dataDepth} deep`);
      items[depth] = 1;
    } else if (byte === COMMA && ++(items[depth] as number) > MAX_ITEMS) {
      refuse(`The body has an array or object of over ${MAX_ITEMS} items, which no field takes`);
    }
  }
}

/** An empty body is no body, whatever its type. */
export function parseBody(bytes: Buffer, headers: IncomingHttpHeaders): unknown {
  if (bytes.length === 0) return undefined;
  if (!JSON_TYPE.test(headers["content-type"] ?? ""))
    throw new FanlineError("unsupported_media_type", NOT_JSON.detail);
  if ((headers["content-encoding"] ?? "identity") !== "identity") {
    throw new FanlineError("unsupported_media_type", "The body must be sent without a Content-Encoding");
  }
  checkShape(bytes);
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch (error) {
    if (!(error instanceof SyntaxError)) refuse("The body is not valid UTF-8");
    // Some of the parser's messages go on to quote the body.
    refuse(
      `The body is not valid JSON: ${messageOf(error).replace(/(^|, )(\.\.\.)?".*/s, "") || "it is a bare word"}`,
    );
  }
}

/** Many HTTP clients send `{}` or `null` for nothing. */
export function requireNoBody(body: unknown): void {
  if (body !== null && JSON.stringify(body) !== "{}") refuse("This route takes no body");
}
