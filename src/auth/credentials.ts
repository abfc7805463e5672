import { createHmac, timingSafeEqual } from "node:crypto";
import { resolve } from "node:path";
import { FanlineError } from "../model/errors.js";
import { APPLICATION, type Principal } from "../model/principal.js";
import { cacheBudgets, type MemorySettings } from "../settings/budgets.js";
import type { Settings } from "../settings/definitions.js";
import { keptAdminKey } from "./admin-key-file.js";
import { tokenSigner, tokenVerifier } from "./tokens.js";

/** The admin key is the application's, and a token is one account's. */
export type Identify = (bearer: string) => Principal;

export interface Credentials {
  /** Absent only with Postgres and a token secret alone, which can sign tokens but not serve. */
  readonly adminKey: string | undefined;
  /** Where the key is kept, unless it came from the settings. */
  readonly adminKeyFile: string | undefined;
  signToken(request: unknown): string;
  /** For a server, which needs the admin key. What it returns throws `unauthorized`. */
  identifier(): Identify;
}

function requireKey(adminKey: string | undefined): string {
  if (adminKey) return adminKey;
  const detail = "With Postgres, set FANLINE_ADMIN_KEY, the same on every server (try: openssl rand -hex 32)";
  throw new FanlineError("invalid_setting", detail);
}

/** As hex text, which every JWT library takes as it is. */
function deriveTokenSecret(adminKey: string): string {
  return createHmac("sha256", adminKey).update("fanline token secret").digest("hex");
}

function identifier(adminKey: string, tokenSecret: string, budgetBytes: number): Identify {
  const key = Buffer.from(adminKey);
  const verifyToken = tokenVerifier(tokenSecret, budgetBytes);
  return (bearer) => {
    const given = bearer.length === key.length ? Buffer.from(bearer) : undefined;
    return given?.length === key.length && timingSafeEqual(given, key) ? APPLICATION : verifyToken(bearer);
  };
}

export async function loadCredentials(
  settings: Pick<Settings, "adminKey" | "tokenSecret" | "dataDir" | "databaseUrl" | "redisUrl"> &
    MemorySettings,
): Promise<Credentials> {
  const adminKeyFile =
    settings.adminKey || settings.databaseUrl ? undefined : resolve(settings.dataDir, "admin.key");
  const adminKey = adminKeyFile ? await keptAdminKey(adminKeyFile) : settings.adminKey;
  const tokenSecret = settings.tokenSecret ?? deriveTokenSecret(requireKey(adminKey));
  return {
    adminKey,
    adminKeyFile,
    signToken: tokenSigner(tokenSecret),
    identifier: () => identifier(requireKey(adminKey), tokenSecret, cacheBudgets(settings).tokens),
  };
}
