import { loadCredentials } from "../auth/credentials.js";
import { createClient } from "../client/index.js";
import type { FeedApi, OperatorApi } from "../engine/api.js";
import { FanlineError } from "../model/errors.js";
import type { Settings } from "../settings/definitions.js";
import { localUrl } from "./local-url.js";
import { requireDatabase, withFeeds } from "./one-shot.js";
import type { Invocation } from "./setting-flags.js";

export type Deployment = OperatorApi & Pick<FeedApi, "explain">;

export interface ReachOptions {
  url?: string;
  json?: boolean;
}

async function adminKeyOf(settings: Settings): Promise<string> {
  if (settings.adminKey) return settings.adminKey;
  if (settings.databaseUrl)
    throw new FanlineError("invalid_setting", "Set FANLINE_ADMIN_KEY to the server's key.");
  requireDatabase(settings);
  return (await loadCredentials(settings)).adminKey as string;
}

/**
 * Runs `work` where the inboxes are. Any process can reach Redis; inboxes in memory are the server's own, and a
 * command that opened the database itself would be looking at an empty cache.
 */
export async function withInboxes<Result>(
  { settings, options }: Invocation<ReachOptions>,
  work: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  if (settings.redisUrl && options.url === undefined) return withFeeds(settings, work);
  const url = options.url ?? localUrl(settings.host, settings.port);
  const client = createClient({ url, token: await adminKeyOf(settings) });
  return work(client).catch((error: unknown) => {
    if (!(error instanceof FanlineError)) throw error;
    if (error.code === "unauthorized") {
      const detail = "The server refused the admin key. Give its --data-dir, or its FANLINE_ADMIN_KEY.";
      throw new FanlineError(error.code, detail);
    }
    // An answer from the server has no cause; a failure to get one has.
    if (error.code !== "unavailable" || error.cause === undefined) throw error;
    const advice = "This command needs a running server: start fanline serve, or name one with --url.";
    throw new FanlineError(error.code, `${error.message}. ${advice}`);
  });
}
