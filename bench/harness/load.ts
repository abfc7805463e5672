import { connect } from "node:net";

const CONNECTIONS = 64;
const SILENCE_MS = 30_000;
const OK = "HTTP/1.1 20";

/** Every socket reads into this. Each chunk is dealt with before the next is read. */
const chunk = Buffer.allocUnsafe(256 * 1024);

export function encodeGet(path: string, bearer: string): Buffer {
  return Buffer.from(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${bearer}\r\n\r\n`);
}

export function encodePost(path: string, bearer: string, body: unknown): Buffer {
  const json = JSON.stringify(body);
  return Buffer.from(
    `POST ${path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${bearer}\r\n` +
      `Content-Type: application/json\r\nContent-Length: ${Buffer.byteLength(json)}\r\n\r\n${json}`,
  );
}

/** Sends a request on one connection or, given none, closes it. */
type Send = (request?: Buffer) => void;

/** Calls `onIdle` once connected, and after each answer. Bodies are counted and never decoded. */
function converse(port: number, onIdle: (send: Send) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    let head = "";
    let bytesLeft = 0;

    function send(request?: Buffer): void {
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
          socket.destroy(new Error(`Expected a success with a length, and got ${head}`));
          return false;
        }
        bytesLeft = end + 4 + Number(length) - start;
        head = "";
      }
      bytesLeft -= bytes;
      if (bytesLeft === 0) onIdle(send);
      return true;
    }

    const onread = { buffer: chunk, callback: receive };
    const socket = connect({ host: "127.0.0.1", port, noDelay: true, onread }, () => onIdle(send))
      .setTimeout(SILENCE_MS, () => socket.destroy(new Error("The server stopped answering")))
      .on("error", reject)
      .on("close", () => reject(new Error("The server closed a connection")));
  });
}

/**
 * Keeps a loopback server busy with these requests in turn, with no pipelining, and gives how many it answered.
 * A general client costs more for a request than Fastify does, and would itself be what is measured.
 */
export async function load(
  port: number,
  requests: readonly Buffer[],
  durationMs: number,
  first = 0,
  connections = CONNECTIONS,
): Promise<number> {
  const deadline = performance.now() + durationMs;
  let sent = 0;
  const next = (send: Send): void =>
    send(performance.now() < deadline ? requests[(first + sent++) % requests.length] : undefined);
  await Promise.all(Array.from({ length: connections }, () => converse(port, next)));
  return sent;
}

/**
 * Requests fall due at a fixed rate, whether or not the server keeps up. Gives their latencies in milliseconds,
 * sorted. Each is counted from when it was due, so a stall is charged to every request that it held up.
 */
export async function loadAtRate(
  port: number,
  requests: readonly Buffer[],
  perSecond: number,
  durationMs: number,
): Promise<Float64Array> {
  const latenciesMs = new Float64Array(Math.ceil((perSecond * durationMs) / 1_000));
  const idle: Send[] = [];
  const inFlight = new Map<Send, number>();
  let startMs = Number.POSITIVE_INFINITY;
  let sent = 0;
  const dueMs = (at: number): number => startMs + (at * 1_000) / perSecond;

  function dispatch(): void {
    while (idle.length > 0 && sent < latenciesMs.length && dueMs(sent) <= performance.now()) {
      const send = idle.shift() as Send;
      inFlight.set(send, sent);
      send(requests[sent++ % requests.length]);
    }
    if (sent === latenciesMs.length) for (const close of idle.splice(0)) close();
  }

  function onIdle(send: Send): void {
    const at = inFlight.get(send);
    if (at !== undefined) latenciesMs[at] = performance.now() - dueMs(at);
    if (idle.push(send) === CONNECTIONS && sent === 0) startMs = performance.now();
    dispatch();
  }

  const timer = setInterval(dispatch, 1);
  await Promise.all(Array.from({ length: CONNECTIONS }, () => converse(port, onIdle))).finally(() =>
    clearInterval(timer),
  );
  return latenciesMs.sort();
}
