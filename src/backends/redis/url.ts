import { readFileSync } from "node:fs";
import { type ConnectionOptions, checkServerIdentity } from "node:tls";
import { FanlineError, messageOf } from "../../model/errors.js";

export interface Address {
  host: string;
  port: number;
}

/** What every connection to a deployment has in common. */
export interface Login {
  username: string;
  password: string;
  database: number;
  tls: ConnectionOptions | undefined;
}

const DEFAULT_PORT = 6379;
const TLS_FILES = ["ca", "cert", "key"];

export function parseRedisUrl(text: string): { seed: Address; access: Login } {
  const url = URL.parse(text);
  if (!url?.hostname || !["redis:", "rediss:"].includes(url.protocol) || url.hash) {
    throw invalid("must look like redis://user:password@host:6379/0, with the password percent-encoded");
  }
  if (!/^\/?\d{0,9}$/.test(url.pathname)) throw invalid("may have only a database number as its path");
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return {
    seed: { host, port: Number(url.port || DEFAULT_PORT) },
    access: {
      username: decode(url.username),
      password: decode(url.password),
      database: Number(url.pathname.slice(1)),
      tls: tlsOf(url, host),
    },
  };
}

export function nameOf({ host, port }: Address): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

function tlsOf(url: URL, seedHost: string): ConnectionOptions | undefined {
  const parameters = [...url.searchParams];
  if (parameters.some(([name]) => !TLS_FILES.includes(name))) {
    throw invalid(`takes no parameters but ${TLS_FILES.join(", ")}`);
  }
  if (url.protocol === "redis:") {
    if (parameters.length > 0) throw invalid("names a TLS file, so it must start with rediss://");
    return undefined;
  }
  try {
    return {
      ...Object.fromEntries(parameters.map(([name, path]) => [name, readFileSync(path)])),
      // A Cluster's nodes often announce bare addresses, and share a certificate for the name in the URL.
      checkServerIdentity: (host, certificate) =>
        checkServerIdentity(seedHost, certificate) && checkServerIdentity(host, certificate),
    };
  } catch (error) {
    throw invalid(`names a TLS file that cannot be read: ${messageOf(error)}`);
  }
}

function decode(credential: string): string {
  try {
    return decodeURIComponent(credential);
  } catch {
    throw invalid("has a bare % in its user or password; write it as %25");
  }
}

/** Never quotes the URL, which may hold a password anywhere once it is malformed. */
function invalid(problem: string): FanlineError {
  return new FanlineError("invalid_setting", `The Redis URL ${problem}.`);
}
