// The methods of the library and of the client, as types. They are inferred from the operations' definitions.

import type { z } from "zod";
import type { LiveApi } from "../model/live.js";
import type { Signature } from "./core/operation.js";
import type * as OPERATIONS from "./features/operations.js";
import type * as OPERATORS from "./features/operators/operations.js";

export type { Write } from "./features/batch.js";

/** A parameter's name cannot be computed, so these are looked up. Any other is called `value`. */
interface Labels<Value> {
  account: [account: Value];
  follower: [follower: Value];
  followee: [followee: Value];
  target: [target: Value];
  post: [post: Value];
  kind: [kind: Value];
  writes: [writes: Value];
  ids: [ids: Value];
  upTo: [upTo: Value];
  route: [route: Value];
  "...post": [post: Value];
  "...edit": [edit: Value];
  "...request": [request: Value];
  "...options": [options?: Value];
}

type Labelled<Name, Value> = Name extends keyof Labels<Value> ? Labels<Value>[Name] : [value: Value];

type Parameter<Input, Name, Taken extends string> = Name extends keyof Input
  ? undefined extends Input[Name]
    ? Partial<Labelled<Name, Input[Name]>>
    : Labelled<Name, Input[Name]>
  : Labelled<Name, { [Field in keyof Input as Exclude<Field, Taken>]: Input[Field] }>;

type ParametersOf<Input, Args, Taken extends string = never> = Args extends readonly [
  infer Name extends string,
  ...infer Others,
]
  ? [...Parameter<Input, Name, Taken>, ...ParametersOf<Input, Others, Taken | Name>]
  : [];

type Given<Output, Field> = [Field] extends [never] ? Output : Output[Field & keyof Output];

type Methods<Operations extends Record<keyof Operations, Signature>> = {
  -readonly [Name in keyof Operations]: (
    ...given: ParametersOf<z.input<Operations[Name]["input"]>, Operations[Name]["args"]>
  ) => Promise<Given<z.output<NonNullable<Operations[Name]["output"]>>, Operations[Name]["gives"] & string>>;
};

/** What the library and the HTTP client both offer. Each method rejects with a `FanlineError`. */
export interface FeedApi extends Methods<Omit<typeof OPERATIONS, keyof typeof OPERATORS | "live">>, LiveApi {}

/** What an operator can do, through the library or, with the admin key, over HTTP. */
export interface OperatorApi extends Methods<typeof OPERATORS> {}
