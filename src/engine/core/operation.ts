// An operation is defined once. The library's method, the client's, the route and its part of the OpenAPI document
// are all made from the definition. docs/adding-an-operation.md shows how to add one.

import type { z } from "zod";
import type { Answer } from "../../model/answer.js";
import { compiledParser } from "../../model/parse.js";
import type { Principal } from "../../model/principal.js";
import type { Fields } from "../../model/signature.js";
import type { Access } from "./access.js";

type Names = readonly string[];

/** What the library, the HTTP server and the client need to know of an operation. */
export interface Signature<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodType = z.ZodType,
  Args extends Names = Names,
  Gives = string | undefined,
> {
  summary: string;
  /** Its heading in the OpenAPI document. */
  tag: string;
  /** The method and the path. See `PATH_PARAM` for how the path's parameters name fields of the input. */
  route: `${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /v1/${string}`;
  /** The route's name, if that is not the method's. */
  operationId?: string;
  /** The fields that the method's arguments give, in order. A last `...name` is an object of all the others. */
  args: Args;
  input: Input;
  /** Without one, the route answers 204 and the method gives nothing. */
  output?: Output;
  /** The method gives only this field of the output. */
  gives?: Gives;
  /** A valid request body. If given, fields outside the path come from the body; if not, from the query string. */
  example?: object;
  /** The body's schema for the OpenAPI document, where it has a name there or `adapt` takes other forms. */
  body?: z.ZodType;
  /** Turns a body into fields of the input. */
  adapt?(body: unknown, principal: Principal): unknown;
  /** What each status of success means. If there are several, `statusOf` chooses. */
  statuses?: Record<number, string>;
  statusOf?(answer: Answer<z.output<Output>>): number;
  /** What the client takes a 204 for, where other statuses have a body. */
  noContent?: z.output<Output>;
}

export interface Operation<
  Needed = never,
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodType = z.ZodType,
  Args extends Names = Names,
  Gives = string | undefined,
> extends Signature<Input, Output, Args, Gives> {
  /** A read changes nothing, a write goes through the committer, and a stream stays open. An action is any other. */
  kind: "read" | "write" | "stream" | "action";
  access: Access;
  parse(input: unknown): z.output<Input>;
  /** How much of a token's limit on writes a call takes, if not one. */
  countWrites?(input: Fields): number;
  run(services: Needed, principal: Principal, input: z.output<Input>): Promise<Answer<z.output<Output>>>;
}

export function defineOperation<
  Needed,
  Input extends z.ZodObject,
  const Args extends Names,
  Output extends z.ZodType = z.ZodVoid,
  const Gives = undefined,
>(
  definition: Omit<Operation<Needed, Input, Output, Args, Gives>, "parse"> & {
    parse?(input: unknown): z.output<Input>;
  },
): Operation<Needed, Input, Output, Args, Gives> {
  const parseInput = compiledParser(definition.input);
  const subject = definition.kind === "write" || definition.example ? "The request" : "options";
  return { parse: (input) => parseInput(input, subject), ...definition };
}
