import { z } from "zod";
import { type TokenRequest, tokenRequestSchema } from "../../model/inputs.js";
import { defineOperation } from "../core/operation.js";

export type SignToken = (request: TokenRequest) => string | Promise<string>;

/** A token with which one account can call the HTTP server. */
export const createToken = defineOperation({
  kind: "action",
  access: "admin",
  summary: "Sign a token for one account",
  tag: "Tokens",
  route: "POST /v1/tokens",
  args: ["...request"],
  input: tokenRequestSchema,
  output: z.object({ token: z.string() }),
  gives: "token",
  body: tokenRequestSchema,
  example: { account: "alice", scope: "write", expiresIn: "15m" },
  run: async ({ signToken }: { signToken: SignToken }, _, request) => ({ token: await signToken(request) }),
});
