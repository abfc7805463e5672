import type { FeedApi, OperatorApi } from "../engine/api.js";
import { OPERATIONS_BY_NAME } from "../engine/assemble.js";
import type { Engine } from "../engine/engine.js";
import { Encoded, EncodedPage } from "../model/answer.js";
import type { Principal } from "../model/principal.js";
import { type Fields, inputFrom } from "../model/signature.js";
import { fromUtf8, type Utf8 } from "../model/utf8.js";
import { liveMethods } from "./live.js";

/** Parsed afresh, so it is the caller's to change: nothing is shared with the caches. */
function decode(answer: unknown): unknown {
  if (answer instanceof Encoded) return JSON.parse(fromUtf8(answer.bytes));
  if (!(answer instanceof EncodedPage)) return answer;
  const { next, newer, more, fields } = answer;
  // One parse of all the items is quicker than one of each.
  const page = { items: JSON.parse(fromUtf8(`[${answer.items}]` as Utf8)), next, newer };
  return Object.assign(page, more !== undefined && { more }, fields && JSON.parse(`{${fromUtf8(fields)}}`));
}

/** A method for each operation, called as this principal. */
export function methodsOf(engine: Engine, principal: Principal): FeedApi & OperatorApi {
  const methods = Object.entries(OPERATIONS_BY_NAME).map(([name, operation]) => {
    const { args, gives } = operation;
    async function method(...given: unknown[]): Promise<unknown> {
      const value = decode(await engine.call(operation, principal, inputFrom(name, args, given)));
      return gives ? (value as Fields)[gives] : value;
    }
    return [name, method];
  });
  return { ...Object.fromEntries(methods), ...liveMethods(engine, principal) };
}
