import { FanlineError } from "../../model/errors.js";

/** For a connection to be made, or for a busy pool to free any. */
export const CONNECT_TIMEOUT_MS = 4_000;
/** How long a paused or vanished process can keep its locks. */
export const ABANDONED_AFTER_MS = 10_000;
/** The longest that an ordinary statement may run, its waits for locks included. */
export const STATEMENT_TIMEOUT_MS = 30_000;
/** The same for a migration or an export, which can go over whole tables. */
export const LONG_STATEMENT_TIMEOUT_MS: number = 6 * 3_600_000;

const NAME_BYTES = 63;

/** Postgres would cut a long name short, and two deployments could then share one schema. */
export function checkSchemaName(schema: string): void {
  if (schema && Buffer.byteLength(schema) <= NAME_BYTES && !/^pg_|\0/.test(schema)) return;
  throw new FanlineError(
    "invalid_setting",
    `${JSON.stringify(schema)} cannot name a Postgres schema. Use 1 to ${NAME_BYTES} bytes that do not start with pg_.`,
  );
}
