import type { FeedApi, OperatorApi } from "../engine/api.js";
import { type ClientCall, type Fields, inputFrom } from "../model/signature.js";
import CALLS from "./calls.js";
import { fillPath, query } from "./encode.js";
import { liveMethods } from "./live.js";
import { type ClientOptions, createTransport, type Send } from "./transport.js";

export type { FeedApi, OperatorApi, Write } from "../engine/api.js";
export * from "../model/public.js";
export type { ClientOptions } from "./transport.js";

/** The library's methods, over HTTP. A write that rejects with `unavailable` may still have been applied. */
export interface FanlineClient extends FeedApi, OperatorApi {}

function methodOf(send: Send, name: string, { route, args, body, gives, noContent }: ClientCall): unknown {
  const [method, template] = route.split(" ") as [string, string];
  return async (...given: unknown[]) => {
    const [path, fields] = fillPath(template, inputFrom(name, args, given));
    const answer = await (body
      ? send<Fields | undefined>(method, path, fields)
      : send<Fields | undefined>(method, path + query(fields)));
    return gives ? answer?.[gives] : (answer ?? structuredClone(noContent));
  };
}

export function createClient(options: ClientOptions): FanlineClient {
  const send = createTransport(options);
  const methods = Object.entries(CALLS).map(([name, call]) => [name, methodOf(send, name, call)]);
  return { ...Object.fromEntries(methods), ...liveMethods(options) };
}
