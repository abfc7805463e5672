import { loadCredentials } from "../../auth/credentials.js";
import type { TokenRequest } from "../../model/inputs.js";
import { requireDatabase } from "../one-shot.js";
import type { Invocation } from "../setting-flags.js";
import { print } from "../terminal.js";

type Options = Pick<TokenRequest, "scope" | "feeds"> & { expiresIn?: string };

export async function run({ settings, options }: Invocation<Options>, account: string): Promise<void> {
  // A key made in the wrong folder would sign a token that no server accepts.
  if (!settings.adminKey && !settings.tokenSecret) requireDatabase(settings);
  const { scope, feeds, expiresIn: lifetime } = options;
  const expiresIn = /^\d+$/.test(lifetime ?? "") ? Number(lifetime) : lifetime;
  const credentials = await loadCredentials(settings);
  await print(credentials.signToken({ account, scope, feeds, expiresIn }));
}
