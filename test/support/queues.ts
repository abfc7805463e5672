import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import type { Queue, QueueMessage } from "../../src/ports/queue.js";
import { type ManagedProcess, startProcess, waitUntil } from "./servers/process.js";

export function message(body: string, key = "ada"): QueueMessage {
  return { key, id: randomUUID(), body };
}

/** Bodies read `key number padding`, dealt to the keys in turn. */
export function numbered(count: number, keys: number, { from = 0, padding = 0 } = {}): QueueMessage[] {
  return Array.from({ length: count }, (_, index) => {
    const key = `author-${(from + index) % keys}`;
    return message(`${key} ${from + index} ${"x".repeat(padding)}`, key);
  });
}

/** Each key's numbers, in the order given. */
export function byKey(bodies: Iterable<string>): Record<string, number[]> {
  const numbers: Record<string, number[]> = {};
  for (const body of bodies) {
    const [key = "", number] = body.split(" ", 2);
    numbers[key] ??= [];
    numbers[key].push(Number(number));
  }
  return numbers;
}

export const bodiesOf = (messages: readonly QueueMessage[]): string[] => messages.map(({ body }) => body);

/** A consumer that keeps what it is handed, before it runs `handle`. */
export function collect(queue: Queue, handle?: (bodies: string[]) => unknown) {
  const seen: string[] = [];
  const consumer = queue.consume(async (bodies) => {
    seen.push(...bodies);
    await handle?.(bodies);
  });
  return {
    seen,
    stop: () => consumer.stop(),
    until: (body: string) => waitUntil(`"${body}"`, () => seen.includes(body)),
    untilCount: (count: number) => waitUntil(`${count} messages`, () => new Set(seen).size >= count),
  };
}

export function gate(): { opened: Promise<void>; open(): void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export function startQueueWorker(settings: object): Promise<ManagedProcess> {
  const script = fileURLToPath(new URL("queue-worker.ts", import.meta.url));
  return startProcess({
    command: process.execPath,
    args: ["--import", "tsx", script, JSON.stringify(settings)],
    ready: (output) => output.includes("started"),
  });
}
