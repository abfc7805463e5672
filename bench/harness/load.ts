import { connect } from "node:net";

const CONNECTIONS = 64;
const SILENCE_MS = 30_000;
const OK = "HTTP/1.1 200 ";

/** Every socket reads into this. Each chunk is dealt with before the next is read. */
const chunk = Buffer.allocUnsafe(256 * 1024);

export function encodeGet(path: string, bearer: string): Buffer {
  return Buffer.from(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${bearer}\r\n\r\n`);
}

/** Sends a request whenever the last is answered, until there are none. Bodies are counted and never decoded. */
function converse(port: number, next: () => Buffer | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    let head = "";
    let bytesLeft = 0;

    function send(): void {
      const request = next();
      if (request) socket.write(request);
      else {
        resolve();
        socket.destroy();
      }
    }

    function receive(bytes: number): boolean {
      if (bytesLeft === 0) {
        const start = head.length;
        head += chunk.toString("latin1", 0, Math.min(bytes, 512));
        if (!head.includes("\r\n\r\n") && bytes > 512) head += chunk.toString("latin1", 512, bytes);
        const end = head.indexOf("\r\n\r\n");
        if (end < 0) return true;
        const length = /\r\ncontent-length: (\d+)/i.exec(head)?.[1];
        if (!head.startsWith(OK) || !length) {
          socket.destroy(new Error(`Expected a 200 with a length, and got ${head}`));
          return false;
        }
        bytesLeft = end + 4 + Number(length) - start;
        head = "";
      }
      bytesLeft -= bytes;
      if (bytesLeft === 0) send();
      return true;
    }

    const onread = { buffer: chunk, callback: receive };
    const socket = connect({ host: "127.0.0.1", port, noDelay: true, onread }, send)
      .setTimeout(SILENCE_MS, () => socket.destroy(new Error("The server stopped answering")))
      .on("error", reject)
      .on("close", () => reject(new Error("The server closed a connection")));
  });
}

/**
 * Keeps a loopback server busy with these requests in turn, with no pipelining, and gives how many it answered.
 * A general client costs more for a request than Fastify does, and would itself be what is measured.
 */
export async function load(port: number, requests: readonly Buffer[], durationMs: number): Promise<number> {
  const deadline = performance.now() + durationMs;
  let sent = 0;
  const next = (): Buffer | undefined =>
    performance.now() < deadline ? requests[sent++ % requests.length] : undefined;
  await Promise.all(Array.from({ length: CONNECTIONS }, () => converse(port, next)));
  return sent;
}
