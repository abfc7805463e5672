import type { Worker } from "node:cluster";
import { messageOf } from "../../model/errors.js";

type Calls = Record<string, (...args: never[]) => unknown>;

type Question = { id?: number; name: string; args: unknown[] };
type Answer = { id: number; result?: unknown; error?: string };

/** Past this many messages that the other process has not taken, news for it is dropped. */
const MOST_UNSENT = 1_000;

/** Calls between a parent and one child, in JSON. Each end has one, over its own `Worker`. */
export class Link<Ours extends Calls, Theirs extends Calls> {
  private readonly asked = new Map<number, (answer: Answer) => void>();
  private lastId = 0;
  private unsent = 0;

  constructor(
    private readonly worker: Worker,
    private readonly ours: Ours,
  ) {
    worker.on("message", (message: Question | Answer) => {
      // Code that is preloaded, such as a tracer, may use the channel too.
      if (typeof message !== "object" || message === null) return;
      if ("name" in message) void this.answer(message);
      else this.asked.get(message.id)?.(message);
    });
    worker.once("disconnect", () => {
      for (const [id, settle] of this.asked) settle({ id, error: "The other process has gone" });
    });
  }

  ask<Name extends keyof Theirs & string>(
    name: Name,
    ...args: Parameters<Theirs[Name]>
  ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      const settle = ({ result, error }: Answer): void => {
        this.asked.delete(id);
        if (error === undefined) resolve(result as Awaited<ReturnType<Theirs[Name]>>);
        else reject(new Error(error));
      };
      this.asked.set(id, settle);
      this.send({ id, name, args }, (error) => settle({ id, error: error.message }));
    });
  }

  /** For news that may be lost. */
  tell<Name extends keyof Theirs & string>(name: Name, ...args: Parameters<Theirs[Name]>): void {
    if (this.unsent < MOST_UNSENT) this.send({ name, args });
  }

  private async answer({ id, name, args }: Question): Promise<void> {
    if (!Object.hasOwn(this.ours, name)) return;
    try {
      const result = await this.ours[name]?.(...(args as never[]));
      if (id) this.send({ id, result });
    } catch (error) {
      if (!id) throw error;
      this.send({ id, error: messageOf(error) });
    }
  }

  private send(message: Question | Answer, failed?: (error: Error) => void): void {
    this.unsent++;
    this.worker.send(message, (error) => {
      this.unsent--;
      if (error) failed?.(error);
    });
  }
}
