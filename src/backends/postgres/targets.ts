import pg from "pg";
import { FanlineError } from "../../model/errors.js";
import { invalidUrl } from "./errors.js";
import { Parameters } from "./parameters.js";
import { CONNECT_TIMEOUT_MS } from "./settings.js";
import { settleTls } from "./tls.js";

const URL_FORM = "postgres://user:password@host:5432/database";
const URL_PARTS = /^([^/?]*@)?([^/?]*)([^?]*)\??(.*)$/;

/** Kept to Fanline's own connections: the application may use the same `pg` with other parsers. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, BigInt);
types.setTypeParser(pg.types.builtins.INT4, Number);
types.setTypeParser(pg.types.builtins.TEXT, String);

/** One of the hosts that the URL names. */
export interface Target {
  config: pg.ClientConfig;
  /** The host and port, which is all of the URL that messages repeat. */
  address: string;
  /** Whether to pass over a primary that is read-only. A standby always is passed over. */
  mustBeWritable: boolean;
}

/** In the URL's order. */
export function targetsOf(url: string): Target[] {
  const rest = /^postgres(?:ql)?:\/\/(.*)$/i.exec(url.trim())?.[1];
  if (rest === undefined) throw invalidUrl(`must have the form ${URL_FORM}.`);
  // Part of such a password would be taken for the host or database, and then be shown in errors.
  if (/#|^[^/?]*(\/[^?]*@|\?[^=]*@)/.test(rest)) {
    throw invalidUrl("has a /, ? or # in its password. Write these as %2F, %3F and %23.");
  }
  const [, user = "", authority = "", database, query = ""] = URL_PARTS.exec(rest) ?? [];
  const parameters = new Parameters(query);
  try {
    const tls = settleTls(parameters);
    const hosts = splitHosts(authority, parameters);
    const mustBeWritable = needsWritable(parameters, hosts.length);
    return hosts.map(([name, query]) => {
      const config: pg.ClientConfig = {
        connectionString: `postgres://${user}${name}${database || "/"}?${query}`,
        fallback_application_name: "fanline",
        connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
        keepAlive: true,
        keepAliveInitialDelayMillis: 30_000,
        types,
        ...tls,
      };
      const { host, port } = new pg.Client(config);
      return { config, address: `${host}:${port}`, mustBeWritable };
    });
  } catch (error) {
    if (error instanceof FanlineError) throw error;
    const { path, code } = error as NodeJS.ErrnoException;
    throw invalidUrl(
      path
        ? `names the file ${path}, which cannot be read (${code}). Check sslrootcert, sslcert and sslkey.`
        : `cannot be read. Write it as ${URL_FORM}, and percent-encode special characters.`,
    );
  }
}

/** `pg` takes one host, and libpq a list: `a:5432,b:5433`, or `host=a,b&port=5432,5433`, or the same in variables. */
function splitHosts(authority: string, parameters: Parameters): [authority: string, query: string][] {
  const hosts = (parameters.get("host") ?? (authority ? "" : process.env.PGHOST) ?? "").split(",");
  if (hosts.length === 1) return authority.split(",").map((one) => [one, String(parameters)]);
  const ports = (parameters.get("port") ?? process.env.PGPORT ?? "").split(",");
  if (ports.length > 1 && ports.length !== hosts.length)
    throw invalidUrl(
      `has ${ports.length} ports for ${hosts.length} hosts. Give one for all, or one for each.`,
    );
  return hosts.map((host, at) => {
    parameters.set("host", host);
    parameters.set("port", ports[at] ?? (ports[0] as string));
    return [authority, String(parameters)];
  });
}

function needsWritable(parameters: Parameters, hosts: number): boolean {
  const wanted = parameters.get("target_session_attrs") ?? (process.env.PGTARGETSESSIONATTRS || "any");
  if (wanted === "read-write") return true;
  if (wanted === "primary") return false;
  // Among several hosts, a read-only primary is most likely one that has been replaced, and its rows are stale.
  if (wanted === "any" || wanted === "prefer-standby") return hosts > 1;
  throw invalidUrl(`has target_session_attrs=${wanted}, but Fanline needs the primary. Use read-write.`);
}
