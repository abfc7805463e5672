import { z } from "zod";
import { byAccountSchema, liveOptionsSchema } from "../../../model/inputs.js";
import { defineOperation } from "../../core/operation.js";
import type { Sink } from "./stream.js";
import type { Streams } from "./streams.js";

/** Starts sending to the sink, and gives the function that stops that. */
export type OpenStream = (sink: Sink) => Promise<() => void>;

export const live = defineOperation({
  kind: "stream",
  access: "owner",
  summary: "What happens to an account's timeline, as Server-Sent Events",
  tag: "Live",
  route: "GET /v1/accounts/{id:account}/timeline/live",
  args: ["account", "...options"],
  input: liveOptionsSchema.extend(byAccountSchema.shape),
  output: z.custom<OpenStream>(),
  statuses: { 200: "The events `post`, `edit`, `delete`, `reset` and `end`" },
  run:
    async ({ streams }: { streams: Streams }, principal, { account, ...options }) =>
    (sink: Sink) =>
      streams.open(principal, account, options, sink),
});
