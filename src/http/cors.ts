import cors from "cors";

const PREFLIGHT_SECONDS = 7_200;

/**
 * Lets pages of these origins read replies, and answers their preflights; others' requests pass untouched.
 * Fastify's own plugin would miss the errors that come before routing.
 */
export function corsFor(origins: readonly string[]): ReturnType<typeof cors> {
  // Any header may be sent: only Authorization gives access, and browsers never add that by themselves.
  return cors({
    origin: (given, allow) =>
      allow(null, given && origins.find((origin) => origin === "*" || origin === given)),
    exposedHeaders: "Retry-After",
    maxAge: PREFLIGHT_SECONDS,
  });
}
