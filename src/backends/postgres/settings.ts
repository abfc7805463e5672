import pg from "pg";
import { FanlineError } from "../../model/errors.js";

/** For a connection to be made, or for a busy pool to free one. */
const CONNECT_TIMEOUT_MS = 4_000;
/** How long a paused or vanished process can keep its locks. */
export const ABANDONED_AFTER_MS = 10_000;
/** The longest that an ordinary statement may run, its waits for locks included. */
export const STATEMENT_TIMEOUT_MS = 30_000;
/** The same for a migration or an export, which can go over whole tables. */
export const LONG_STATEMENT_TIMEOUT_MS = 6 * 3_600_000;

const NAME_BYTES = 63;
const URL_FORM = "postgres://user:password@host:5432/database";

/** Kept to Fanline's own connections: the application may use the same `pg` with other parsers. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, BigInt);
types.setTypeParser(pg.types.builtins.INT4, Number);
types.setTypeParser(pg.types.builtins.TEXT, String);

export interface Target {
  config: pg.ClientConfig;
  /** The host and port, which is all of the URL that messages repeat. */
  address: string;
}

export function targetOf(url: string): Target {
  const rest = /^postgres(?:ql)?:\/\/(.*)$/i.exec(url.trim())?.[1];
  if (rest === undefined) throw invalidUrl(`must have the form ${URL_FORM}.`);
  // Part of such a password would be taken for the host or database, and then be shown in errors.
  if (/#|^[^/?]*(\/[^?]*@|\?[^=]*@)/.test(rest)) {
    throw invalidUrl("has a /, ? or # in its password. Write these as %2F, %3F and %23.");
  }
  const config: pg.ClientConfig = {
    connectionString: `postgres://${verifyingTls(rest)}`,
    fallback_application_name: "fanline",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
    types,
  };
  try {
    const { host, port } = new pg.Client(config);
    return { config, address: `${host}:${port}` };
  } catch (error) {
    const { path, code } = error as NodeJS.ErrnoException;
    throw invalidUrl(
      path
        ? `names the file ${path}, which cannot be read (${code}). Check sslrootcert, sslcert and sslkey.`
        : `cannot be read. Write it as ${URL_FORM}, and percent-encode special characters.`,
    );
  }
}

/** Asking for TLS means checking the certificate. `pg` agrees, but warns that it may one day stop. */
function verifyingTls(url: string): string {
  if (/[?&]uselibpqcompat=true/.test(url)) return url;
  return url.replace(/([?&]sslmode=)(prefer|require|verify-ca)\b/, "$1verify-full");
}

function invalidUrl(fault: string): FanlineError {
  return new FanlineError("invalid_setting", `The database URL ${fault}`);
}

/** Postgres would cut a long name short, and two deployments could then share one schema. */
export function checkSchemaName(schema: string): void {
  if (schema && Buffer.byteLength(schema) <= NAME_BYTES && !/^pg_|\0/.test(schema)) return;
  throw new FanlineError(
    "invalid_setting",
    `${JSON.stringify(schema)} cannot name a Postgres schema. Use 1 to ${NAME_BYTES} bytes that do not start with pg_.`,
  );
}
