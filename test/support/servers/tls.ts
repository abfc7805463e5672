import { chmodSync } from "node:fs";
import { join } from "node:path";
import type { Need } from "./available.js";
import { handOver, tempFolder, type unprivileged } from "./process.js";
import { obtainProgram, run } from "./programs.js";

/** Paths of PEM files. The key is unencrypted PKCS #8. */
export interface Certificates {
  caFile: string;
  certFile: string;
  keyFile: string;
}

export const openssl = {
  name: "OpenSSL",
  howToGet: "Install it with `apt-get install openssl`.",
  obtain: () => obtainProgram("openssl", "openssl"),
} satisfies Need;

/** A new authority, and its certificate, by default for 127.0.0.1 and localhost. */
export async function createCertificates(
  owner: typeof unprivileged = {},
  names = "DNS:localhost,IP:127.0.0.1",
): Promise<Certificates> {
  const program = await openssl.obtain();
  const cwd = tempFolder("tls", owner);
  const issue = (name: string, extra: string) => {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key`;
    return run(program, `req -x509 -days 2 ${key} -out ${name}.pem ${extra}`.split(" "), { cwd });
  };
  await issue("ca", "-subj /CN=fanline-test-authority");
  await issue(
    "server",
    "-subj /CN=localhost -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE " +
      `-addext subjectAltName=${names}`,
  );
  const keyFile = join(cwd, "server.key");
  chmodSync(keyFile, 0o600);
  handOver(keyFile, owner);
  return { caFile: join(cwd, "ca.pem"), certFile: join(cwd, "server.pem"), keyFile };
}
