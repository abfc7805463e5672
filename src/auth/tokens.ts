import { createSigner, createVerifier } from "fast-jwt";
import { LRUCache } from "lru-cache";
import { FanlineError, messageOf } from "../model/errors.js";
import { tokenRequestSchema } from "../model/inputs.js";
import { parse } from "../model/parse.js";
import type { AccountPrincipal } from "../model/principal.js";
import { duration } from "../settings/kinds.js";
import { AUDIENCE, claimsSchema, SECONDS_BELOW } from "./claims.js";

const DEFAULT_LIFETIME_SECONDS = 3_600;
const MINUTE_MS = 60_000;
const ENTRY_OVERHEAD_BYTES = 240;
const FEED_OVERHEAD_BYTES = 32;
const NO_FEEDS: readonly string[] = [];

interface Bearer extends AccountPrincipal {
  expiresAtMs: number;
}

/** A bare number is seconds, but 900,000 is far likelier to mean 15 minutes than 10 days and 10 hours. */
function refuseMilliseconds(seconds: number): void {
  if (seconds <= 0 || seconds % MINUTE_MS !== 0) return;
  const choices = `write "${seconds / MINUTE_MS}m", or "${seconds}s" if you do mean seconds`;
  throw new FanlineError(
    "invalid_input",
    `expiresIn must be seconds, and looks like milliseconds; ${choices}`,
  );
}

function expiryAfter(expiresIn: number | string = DEFAULT_LIFETIME_SECONDS): number {
  const bare = /^[\d.]+$/.test(String(expiresIn));
  if (bare) refuseMilliseconds(+expiresIn);
  const lifetimeMs = duration.read(bare ? +expiresIn * 1000 : expiresIn);
  const exp = lifetimeMs && Math.ceil(Date.now() / 1000) + Math.ceil(lifetimeMs / 1000);
  if (exp && exp < SECONDS_BELOW) return exp;
  throw new FanlineError(
    "invalid_input",
    'expiresIn must be how long the token lasts: seconds above 0, or a duration such as "15m"',
  );
}

export function tokenSigner(secret: string): (request: unknown) => string {
  const sign = createSigner({ key: secret, algorithm: "HS256" });
  return (request) => {
    const { account, scope = "read", feeds, expiresIn } = parse(tokenRequestSchema, request, "The request");
    return sign({
      sub: account,
      aud: AUDIENCE,
      scope,
      feeds,
      exp: expiryAfter(expiresIn),
      iat_ms: Date.now(),
    });
  };
}

/** A signature is checked once, and the expiry at every use. Only genuine tokens take room in the cache. */
export function tokenVerifier(secret: string, budgetBytes: number): (token: string) => AccountPrincipal {
  const verify = createVerifier({
    key: secret,
    algorithms: ["HS256"],
    ignoreExpiration: true,
    ignoreNotBefore: true,
  });
  const verified = new LRUCache<string, Bearer>({
    maxSize: budgetBytes,
    sizeCalculation: ({ account, feeds = [] }, token) =>
      feeds.reduce(
        (bytes, feed) => bytes + FEED_OVERHEAD_BYTES + feed.length,
        ENTRY_OVERHEAD_BYTES + token.length + account.length,
      ),
  });

  function admit(token: string): Bearer {
    try {
      const {
        sub,
        scope = "read",
        feeds = NO_FEEDS,
        exp,
        iat,
        iat_ms: issuedAtMs = iat === undefined ? undefined : iat * 1000,
      } = parse(claimsSchema, verify(token), "The payload");
      const bearer: Bearer = {
        kind: "account",
        account: sub,
        scope,
        feeds,
        issuedAtMs,
        expiresAtMs: exp * 1000,
      };
      // A copy, since the token is a slice that keeps its whole header alive.
      verified.set(structuredClone(token), bearer);
      return bearer;
    } catch (error) {
      throw new FanlineError("unauthorized", `Neither the admin key nor a valid token: ${messageOf(error)}`);
    }
  }

  return (token) => {
    // `peek` saves reordering the cache, and the oldest token is about the next to expire anyway.
    const bearer = verified.peek(token) ?? admit(token);
    if (Date.now() < bearer.expiresAtMs) return bearer;
    verified.delete(token);
    throw new FanlineError("unauthorized", "The token has expired");
  };
}
