import cluster, { type Worker } from "node:cluster";
import type { ChildCalls, ParentCalls } from "./calls.js";
import { Link } from "./link.js";

/** What the parent answers for a child. The rest of its calls are about the child itself. */
export type Services = Omit<ParentCalls, "listening" | "failed">;

/** One child, as its parent sees it. */
export class Child {
  readonly link: Link<ParentCalls, ChildCalls>;
  /** Resolves to its URL, or to nothing if it ends first. */
  readonly listening: Promise<string | undefined>;
  /** Resolves to what went wrong, or to nothing if it stopped as it should. */
  readonly ended: Promise<string | undefined>;
  serving = false;
  private readonly worker: Worker = cluster.fork();

  constructor(servicesFor: (child: Child) => Services) {
    const { worker } = this;
    let failure: string | undefined;
    let listened: (url: string) => void;
    this.ended = new Promise((resolve) => {
      worker.once("exit", (code, signal) => {
        // These two end a child only before it has begun to handle them.
        const stopped = code === 0 || signal === "SIGTERM" || signal === "SIGINT";
        resolve(stopped ? undefined : (failure ?? `A process ended with ${signal ?? `code ${code}`}`));
      });
      // Any other error is of a message to a child that has just ended.
      worker.on("error", ({ message }) => this.pid ?? resolve(`Cannot start a process (${message})`));
    });
    this.listening = new Promise((resolve) => {
      listened = resolve;
      void this.ended.then(() => resolve(undefined));
    });
    this.link = new Link<ParentCalls, ChildCalls>(worker, {
      ...servicesFor(this),
      listening: (url) => {
        this.serving = true;
        listened(url);
      },
      failed(description): void {
        failure = description;
      },
    });
  }

  get pid(): number | undefined {
    return this.worker.process.pid;
  }

  /** One that serves is asked, since on Windows a signal would leave it no time to drain. */
  stop(): void {
    if (this.serving) this.link.ask("stop").catch(() => {});
    else this.kill("SIGTERM");
  }

  kill(signal: NodeJS.Signals): void {
    if (this.pid) this.worker.process.kill(signal);
  }
}
