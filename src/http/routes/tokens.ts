import { z } from "zod";
import { tokenRequestSchema } from "../../model/inputs.js";
import { type Route, route } from "../route.js";

export const tokenRoutes: Route[] = [
  route({
    method: "POST",
    path: "/v1/tokens",
    name: "createToken",
    summary: "Sign a token for one account",
    access: "admin",
    body: tokenRequestSchema,
    example: { account: "alice", scope: "write", expiresIn: "15m" },
    responses: { 200: ["The token", z.object({ token: z.string() })] },
    handle: async ({ body }, { credentials }) => JSON.stringify({ token: credentials.signToken(body) }),
  }),
];
