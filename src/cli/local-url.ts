const LOOPBACK_FOR: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** The URL at which this machine reaches a server that listens on this address. */
export function localUrl(address: string, port: number): string {
  const host = LOOPBACK_FOR[address] ?? address;
  return `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
