// A write is an operation that the committer applies. It says which rows it needs, who may make it, and what it does
// to a draft of those rows. All three are synchronous, so any number of writes can share one commit, or one batch.

import type { z } from "zod";
import type { Answer } from "../../../model/answer.js";
import { FanlineError, mapIndexed } from "../../../model/errors.js";
import { type AccountPrincipal, APPLICATION, type Principal } from "../../../model/principal.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { WriteResult } from "../../../model/types.js";
import { requireAccess } from "../access.js";
import { defineOperation, type Operation, type Signature } from "../operation.js";
import { refuseOutlived } from "../outlived-tokens.js";
import { visiblePosts } from "../reads/posts.js";
import { ReadScene } from "../reads/read-scene.js";
import { audiencesOf } from "../rules/visibility.js";
import type { Uses } from "../services.js";
import type { Draft } from "./draft.js";
import type { Caller } from "./draft-scene.js";
import { Needs } from "./needs.js";
import { declareCaller } from "./permissions.js";

/** A commit is shared, so no stopwatch times it. This is what checking a token against one audience costs. */
const MS_PER_AUDIENCE = 0.03;

export interface Outcome extends Omit<WriteResult, "post"> {
  /** The post, serialized. */
  json?: string;
}

export interface WriteSteps<Input = never> {
  /** The draft will hold only what is asked for here. `caller` is undefined for the application. */
  needs(needs: Needs, input: Input, caller: Caller | undefined): void;
  /** Throws unless this account may make the write. With "admin", no account may. */
  authorize: ((caller: Caller, input: Input, draft: Draft) => void) | "admin";
  /** The names in a write that only takes something away. Such a write must not create their accounts. */
  undoes?(input: Input): string[];
  /** A boolean says whether anything changed. */
  apply(draft: Draft, input: Input, caller: Caller | undefined): Outcome | boolean;
}

/** One write of a call. */
export type Planned = [steps: WriteSteps<object>, input: object];

type WriteServices = Uses<"store" | "readings" | "committer">;

function applyOne(draft: Draft, [steps, input]: Planned, caller: Caller | undefined): Outcome {
  if (caller) {
    refuseOutlived(caller, draft.erasedAt(caller.account));
    if (steps.authorize === "admin") requireAccess("admin", caller);
    else steps.authorize(caller, input, draft);
  }
  // The application's undoing is stored even if there was nothing to undo, since an import of that row may be on its
  // way. A token must not be able to store names by that means.
  const isVoid = (name: string): boolean => (caller ? !draft.findAccount(name) : draft.isErased(name));
  const outcome = steps.undoes?.(input).some(isVoid) ? false : steps.apply(draft, input, caller);
  return typeof outcome === "boolean" ? { changed: outcome } : outcome;
}

function declare(needs: Needs, writes: readonly Planned[], caller: Caller | undefined): void {
  if (caller) declareCaller(needs, caller);
  for (const [steps, input] of writes) {
    steps.needs(needs, input, caller);
    if (steps.undoes?.(input).length) needs.erasedNames = true;
  }
}

function sizeOf({ text, data }: { text?: string; data?: unknown }): number {
  return (text?.length ?? 0) + (data ? JSON.stringify(data).length : 0);
}

/** Audiences never change, so they are read before the writers' lock is taken. Who is in them is decided under it. */
async function callerOf(
  { store, readings }: WriteServices,
  principal: AccountPrincipal,
  writes: readonly Planned[],
): Promise<Caller> {
  const stopwatch = Stopwatch.beginning;
  const caller: Caller = { audiences: new Map(), ancestors: new Map(), ...principal };
  const named = new Needs(0);
  declare(named, writes, undefined);
  if (named.posts.length === 0) return caller;
  await readings.run(APPLICATION, async (reading) => {
    const posts = await visiblePosts(store, reading, named.posts);
    await reading.gather((facts) => {
      const scene = new ReadScene(reading, facts);
      for (const post of posts) {
        caller.audiences.set(post.id, audiencesOf(scene, post));
        for (const id of post.thread?.above ?? []) caller.ancestors.set(id, scene.post(id));
      }
    });
  });
  for (const { length } of caller.audiences.values()) stopwatch?.charge(length * MS_PER_AUDIENCE);
  return caller;
}

/** Applies the writes in order, all or none. An error's `index` is the write at fault. */
export async function commitWrites(
  services: WriteServices,
  principal: Principal,
  writes: readonly Planned[],
): Promise<Outcome[]> {
  requireAccess("writer", principal);
  const caller = principal.kind === "account" ? await callerOf(services, principal, writes) : undefined;
  return services.committer.commit({
    size: Math.max(1, writes.length),
    bytes: writes.reduce((sum, [, input]) => sum + sizeOf(input), 0),
    declare: (needs) => declare(needs, writes, caller),
    apply: (draft) => mapIndexed(writes, (write) => applyOne(draft, write, caller)),
  });
}

function withoutIndex(error: unknown): never {
  throw error instanceof FanlineError && error.index !== undefined
    ? new FanlineError(error.code, error.message)
    : error;
}

export function defineWrite<
  Input extends z.ZodObject,
  const Args extends readonly string[],
  Output extends z.ZodType = z.ZodVoid,
>(
  definition: Signature<Input, Output, Args, undefined> &
    WriteSteps<z.output<Input>> & {
      /** Makes the output, when the write is called by itself and not in a batch. */
      answer?(
        outcome: Outcome,
        input: z.output<Input>,
        services: WriteServices,
      ): Answer<z.output<Output>> | Promise<Answer<z.output<Output>>>;
    },
): Operation<WriteServices, Input, Output, Args, undefined> & { steps: WriteSteps<object> } {
  const steps = definition as WriteSteps<object>;
  const operation = defineOperation<WriteServices, Input, Args, Output>({
    ...definition,
    kind: "write",
    access: definition.authorize === "admin" ? "admin" : "writer",
    async run(services, principal, input) {
      const [outcome] = await commitWrites(services, principal, [[steps, input]]).catch(withoutIndex);
      return definition.answer?.(outcome as Outcome, input, services) as Answer<z.output<Output>>;
    },
  });
  return { ...operation, steps };
}
