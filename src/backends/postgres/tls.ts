// `pg` reads the URL's TLS parameters itself. This mends the cases in which it would differ from libpq.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createSecureContext, rootCertificates } from "node:tls";
import type pg from "pg";
import { invalidUrl } from "./errors.js";
import type { Parameters } from "./parameters.js";

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep the authorities that they trust. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
/** OpenSSL finds a certificate in a folder by a hash of its subject. */
const HASHED_NAME = /^[\da-f]{8}\.\d+$/;

/** Rewrites the parameters for `pg`, and gives the options that no parameter can express. */
export function settleTls(parameters: Parameters): Pick<pg.ClientConfig, "ssl"> {
  const { PGSSLMODE, PGSSLROOTCERT } = process.env;
  // The environment may turn TLS on, but never turns off what the URL implies.
  const mode = parameters.get("sslmode") ?? (PGSSLMODE === "disable" ? undefined : PGSSLMODE);
  const root = parameters.get("sslrootcert") ?? (mode === "disable" ? undefined : PGSSLROOTCERT);
  if (root === "system") return trustSystem(parameters, mode);
  if (!mode) return {};
  if (root && !parameters.get("sslrootcert")) parameters.set("sslrootcert", root);
  // Anyone can get a certificate from a public authority, so only a private one can stand in for the name.
  if (mode === "verify-ca" && root) parameters.set("uselibpqcompat", "true");
  // Otherwise, asking for TLS means checking everything. `pg` agrees, but warns that it may one day stop.
  const strict = parameters.get("uselibpqcompat") !== "true" && /^(prefer|require|verify-ca)$/.test(mode);
  parameters.set("sslmode", strict ? "verify-full" : mode);
  return {};
}

function trustSystem(parameters: Parameters, mode: string | undefined): Pick<pg.ClientConfig, "ssl"> {
  if (mode && mode !== "verify-full")
    throw invalidUrl(`has sslrootcert=system, for which sslmode=${mode} is too weak. Use verify-full.`);
  const [cert, key] = ["sslcert", "sslkey"]
    .map((name) => parameters.get(name))
    .map((path) => (path ? readFileSync(path) : undefined));
  // Given any of these, `pg` would put TLS options of its own in place of ours.
  parameters.delete("ssl", "sslmode", "sslrootcert", "sslcert", "sslkey");
  const ssl = { secureContext: createSecureContext({ ca: systemAuthorities(), cert, key }) };
  return { ssl };
}

/** Node's own count too, since a slim container image has no others. */
function systemAuthorities(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR = "", NODE_EXTRA_CA_CERTS = "" } = process.env;
  const hashed = SSL_CERT_DIR.split(delimiter)
    .filter(existsSync)
    .flatMap((folder) =>
      readdirSync(folder).flatMap((name) => (HASHED_NAME.test(name) ? join(folder, name) : [])),
    );
  const bundle = SSL_CERT_FILE || SYSTEM_BUNDLES.find(existsSync) || "";
  const files = [bundle, NODE_EXTRA_CA_CERTS, ...hashed].filter(existsSync);
  return [...rootCertificates, ...files.map((path) => readFileSync(path, "utf8"))];
}
