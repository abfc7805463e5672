import { connect, type Socket } from "node:net";
import { ADMIN_KEY, timelinePath } from "./processes.js";

const MARKER = "event: post\n";

/** Counts the posts that streams receive, and keeps the time of the last. */
export class Arrivals {
  count = 0;
  lastMs = 0;

  note(): void {
    this.count++;
    this.lastMs = performance.now();
  }
}

/** A bare socket, so that the clients take little of the machine from the server. */
export function listen(port: number, reader: string, arrivals: Arrivals): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const socket = connect(port, "127.0.0.1").setEncoding("latin1").on("error", reject);
    socket.write(`GET ${timelinePath(reader)}/live HTTP/1.1\r\nauthorization: Bearer ${ADMIN_KEY}\r\n\r\n`);
    socket.once("data", (head: string) => {
      if (!head.startsWith("HTTP/1.1 200")) return reject(new Error(`A stream was refused: ${head}`));
      let rest = "";
      socket.on("data", (text: string) => {
        const parts = (rest + text).split(MARKER);
        rest = (parts.pop() as string).slice(-MARKER.length);
        for (const _ of parts) arrivals.note();
      });
      resolve(socket);
    });
  });
}
