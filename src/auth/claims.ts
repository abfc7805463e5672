import { z } from "zod";
import { tokenRequestSchema } from "../model/inputs.js";
import { LIMITS } from "../model/limits.js";

export const AUDIENCE = "fanline";

/** As seconds this is 31,000 years away, and as milliseconds it passed in 2001. */
export const SECONDS_BELOW = 1e12;

const AHEAD = "is in the future; check the clock of whatever signed the token";

const seconds = z.number().refine((time) => time < SECONDS_BELOW, {
  error: "must be in seconds since 1970, not milliseconds",
  abort: true,
});

/** A token that is dated ahead would outlive an erasure made before that date. */
const hasPassed = (timeMs: number): boolean => timeMs <= Date.now() + LIMITS.clockSkewMs;

const { account, scope, feeds } = tokenRequestSchema.shape;

export const claimsSchema = z.object({
  sub: account,
  scope,
  feeds,
  // An application may sign other services' tokens with the same secret.
  aud: z
    .custom(
      (aud) => [aud].flat().includes(AUDIENCE),
      `must name "${AUDIENCE}"; this token is another service's`,
    )
    .optional(),
  exp: seconds,
  nbf: seconds
    .refine((time) => time * 1000 <= Date.now(), "is in the future, so the token is not active yet")
    .optional(),
  iat: seconds.refine((time) => hasPassed(time * 1000), AHEAD).optional(),
  // Whole seconds cannot tell a token issued just before an erasure from one issued just after.
  iat_ms: z.number().refine(hasPassed, AHEAD).optional(),
});
