// What an operator can see and set. Choices are stored, so they reach every process at once and outlive restarts.

import { z } from "zod";
import { byAccountSchema, deadLetterOptionsSchema, verifyOptionsSchema } from "../../../model/inputs.js";
import { NOT_A_ROUTE, ROUTES, type Route } from "../../../model/routing.js";
import { deadLetterSchema, statusSchema, verifyReportSchema } from "../../../model/status.js";
import { defineOperation } from "../../core/operation.js";
import type { Uses } from "../../core/services.js";
import { type TimelineServices, timeline } from "../timelines/timeline.js";
import { defaultPrivacyTask } from "./default-privacy.js";
import type { Monitor } from "./monitor.js";
import { verifyBatch } from "./verify.js";

const common = { kind: "action", access: "admin", tag: "Operations" } as const;
const NO_INPUT = z.strictObject({});
const WHOLE = "must be a whole number, 0 or more";
const LETTERS_PER_PAGE = 100;

function storePin({ committer }: Uses<"committer">, account: string, pin: Route | null): Promise<void> {
  return committer.commit({
    size: 1,
    declare: (needs) => needs.account(account),
    apply: (draft) => draft.putAccount({ ...draft.account(account), pin }),
  });
}

function storeThreshold({ committer }: Uses<"committer">, threshold: number | null): Promise<void> {
  return committer.commit({ size: 1, declare() {}, apply: (draft) => draft.setThreshold(threshold) });
}

/** The whole deployment. It is cheap enough to ask for every second. */
export const status = defineOperation({
  ...common,
  summary: "The whole deployment: processes, lag, routing and the heaviest authors",
  route: "GET /v1/status",
  args: [],
  input: NO_INPUT,
  output: statusSchema,
  statuses: { 200: "The status, also while the database is down" },
  run: ({ monitor }: { monitor: Monitor }) => monitor.status(),
});

/** Fixes the route of an account's posts, on every process, until `unpin`. */
export const pin = defineOperation({
  ...common,
  summary: "Fix the route of an account's posts",
  route: "PUT /v1/accounts/{id:account}/pin",
  args: ["account", "route"],
  input: byAccountSchema.extend({ route: z.enum(ROUTES, NOT_A_ROUTE) }),
  example: { route: "pull" },
  run: (services: Uses<"committer">, _, { account, route }) => storePin(services, account, route),
});

export const unpin = defineOperation({
  ...common,
  summary: "Let the policy route an account's posts again",
  route: "DELETE /v1/accounts/{id:account}/pin",
  args: ["account"],
  input: byAccountSchema,
  run: (services: Uses<"committer">, _, { account }) => storePin(services, account, null),
});

/** Stores a threshold that every process uses in place of its setting, until `resetThreshold`. */
export const setThreshold = defineOperation({
  ...common,
  summary: "Change the threshold on every process, with no restart; it outranks the setting",
  route: "PUT /v1/routing/threshold",
  args: ["threshold"],
  input: z.strictObject({ threshold: z.int(WHOLE).min(0, WHOLE) }),
  example: { threshold: 5_000 },
  run: (services: Uses<"committer">, _, { threshold }) => storeThreshold(services, threshold),
});

export const resetThreshold = defineOperation({
  ...common,
  summary: "Go back to the threshold in the settings",
  route: "DELETE /v1/routing/threshold",
  args: [],
  input: NO_INPUT,
  run: (services: Uses<"committer">) => storeThreshold(services, null),
});

/** Stores whether new accounts start private, for every process. */
export const setDefaultPrivate = defineOperation({
  ...common,
  summary: "Set whether new accounts start private, on every process",
  route: "PUT /v1/default-private",
  args: ["defaultPrivate"],
  input: z.strictObject({ defaultPrivate: z.boolean() }),
  example: { defaultPrivate: false },
  run: async ({ committer }: Uses<"committer">, _, { defaultPrivate }) =>
    void (await committer.commit(defaultPrivacyTask(defaultPrivate))),
});

/** Builds a reader's inbox and loads its first page, ahead of its first read. */
export const warm = defineOperation({
  ...common,
  summary: "Build a reader's inbox, and load its first page, ahead of its first read",
  route: "POST /v1/accounts/{id:account}/timeline/warm",
  args: ["account"],
  input: byAccountSchema,
  run: async (services: TimelineServices, principal, input) =>
    void (await timeline.run(services, principal, input)),
});

/** The jobs that workers gave up on, oldest first. Feeds are exact without them. */
export const deadLetters = defineOperation({
  ...common,
  summary: "The jobs that workers gave up on, oldest first",
  route: "GET /v1/dead-letters",
  args: ["...options"],
  input: deadLetterOptionsSchema,
  output: z.object({ items: z.array(deadLetterSchema) }),
  gives: "items",
  async run({ store }: Uses<"store">, _, { after = 0, limit = LETTERS_PER_PAGE }) {
    const letters = await store.backlog.deadLetters(after, limit);
    return {
      items: letters.map(({ timeMs, ...letter }) => ({ ...letter, time: new Date(timeMs).toISOString() })),
    };
  },
});

/** Hands these dead letters, or all, back to the workers. Resolves to how many there were. */
export const replayDeadLetters = defineOperation({
  ...common,
  summary: "Hand dead letters back to the workers",
  route: "POST /v1/dead-letters/replay",
  args: ["ids"],
  input: z.strictObject({ ids: z.array(z.int()).optional().describe("All, if left out.") }),
  output: z.object({ replayed: z.int() }),
  gives: "replayed",
  example: {},
  async run({ store: { backlog } }: Uses<"store">, _, { ids }) {
    const wanted = ids && new Set(ids);
    // They are listed first, so that a job which fails again meanwhile is not replayed for ever.
    const found: number[] = [];
    for (let page = await backlog.deadLetters(0, LETTERS_PER_PAGE); page.length > 0; ) {
      for (const { id } of page) if (wanted?.has(id) ?? true) found.push(id);
      page = await backlog.deadLetters(page.at(-1)?.id as number, LETTERS_PER_PAGE);
    }
    await backlog.unpark(found);
    return { replayed: found.length };
  },
});

/** Compares one batch of cached timelines with the database. Pass `next` as `cursor` for the following batch. */
export const verify = defineOperation({
  ...common,
  summary: "Compare one batch of cached timelines with the database",
  route: "POST /v1/verify",
  args: ["...options"],
  input: verifyOptionsSchema,
  output: verifyReportSchema,
  example: { sample: 100 },
  run: (services: Uses<"store" | "settings" | "logger" | "log">, _, options) =>
    verifyBatch(services, options),
});
