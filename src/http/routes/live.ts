import { z } from "zod";
import { liveOptionsSchema } from "../../model/live-options.js";
import { type Route, route } from "../route.js";

export const liveRoutes: Route[] = [
  route({
    method: "GET",
    path: "/v1/accounts/{id}/timeline/live",
    name: "live",
    summary: "What happens to an account's timeline, as Server-Sent Events",
    access: "owner",
    query: liveOptionsSchema,
    responses: { 200: ["The events `post`, `edit`, `delete`, `reset` and `end`", z.string()] },
    streams: true,
    handle: async ({ params, query, actor }, { engine }) => ({
      stream: (sink, lastEventId) =>
        engine.streams.open(params.id, { ...query, cursor: lastEventId || query?.cursor }, sink, actor),
    }),
  }),
];
