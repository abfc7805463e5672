import { z } from "zod";
import { postPageOptionsSchema } from "./inputs.js";

// Apart from live.ts, which the client loads.
export const liveOptionsSchema = postPageOptionsSchema.pick({ replies: true, types: true }).extend({
  cursor: z
    .string()
    .nullish()
    .describe("The `newer` of a page, or the id of an event. A Last-Event-ID header overrides it."),
});
