// A server of several processes. Each child is a whole server, and they meet in the database as any servers do. The
// parent deals connections to them in turn, keeps what must be counted once, and replaces a child that ends.
import cluster from "node:cluster";
import { setMaxListeners } from "node:events";
import { fileURLToPath } from "node:url";
import { refuseSetting } from "../../model/errors.js";
import { backoffMs, pause } from "../../model/retry.js";
import type { Logger } from "../../ports/logger.js";
import { divideAmongProcesses } from "../../settings/budgets.js";
import type { Settings } from "../../settings/definitions.js";
import { ChildFailure } from "../failure.js";
import { stopSignal } from "../signals.js";
import { Child, type Services } from "./child.js";
import { GroupMetrics } from "./group-metrics.js";
import { Ledger } from "./ledger.js";

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 10_000;
/** A child that lasted this long was no part of a series of failures. */
const STEADY_MS = 60_000;

class Parent {
  private readonly children = new Set<Child>();
  private readonly stopping = new AbortController();
  private readonly share: Settings;
  private readonly ledger: Ledger;
  private readonly metrics: GroupMetrics;
  /** Set once every child has listened. Until then a child that ends takes the server with it. */
  private url: string | undefined;
  private failure: string | undefined;

  constructor(
    settings: Settings,
    private readonly logger: Logger,
  ) {
    this.share = divideAmongProcesses(settings);
    this.ledger = new Ledger(settings.tokenWritesPerMinute);
    this.metrics = new GroupMetrics(this.children, settings.processes);
    setMaxListeners(settings.processes, this.stopping.signal);
  }

  async run(started: (url: string) => void): Promise<void> {
    stopSignal().addEventListener("abort", () => this.stop());
    // A child that is stuck would never notice that its parent has gone.
    process.once("exit", () => {
      for (const child of this.children) child.kill("SIGKILL");
    });
    const first = Array.from({ length: this.share.processes }, () => this.fork());
    const kept = Promise.all(first.map((child) => this.keep(child)));
    const urls = await Promise.all(first.map((child) => child.listening));
    if (!this.stopping.signal.aborted && urls.every(Boolean)) {
      this.url = urls[0] as string;
      started(this.url);
    }
    await kept;
    if (this.failure) throw new ChildFailure(this.failure);
  }

  private stop(): void {
    this.stopping.abort();
    for (const child of this.children) child.stop();
  }

  /** Keeps one place filled until the server stops. */
  private async keep(first: Child): Promise<void> {
    const { signal } = this.stopping;
    for (let child = first, failures = 0; ; child = this.fork()) {
      const startMs = performance.now();
      const failure = await child.ended;
      this.children.delete(child);
      this.ledger.forget(child);
      if (signal.aborted || !this.url) {
        this.failure ??= failure;
        return this.stop();
      }
      this.metrics.deaths++;
      this.logger.error({ child: child.pid, error: failure }, "a process ended, and will be replaced");
      if (performance.now() - startMs > STEADY_MS) failures = 0;
      await pause(backoffMs(failures++, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS), signal);
      if (signal.aborted) return;
    }
  }

  private fork(): Child {
    const child = new Child((each) => this.servicesFor(each));
    this.children.add(child);
    this.ledger.enrol(child);
    // Children that ask for port 0 share one port only while any of them holds it. After that it is asked for by number.
    void child.listening.then((url) => {
      if (!url || !this.url || url === this.url) return;
      this.share.port = Number(this.url.split(":").at(-1));
      child.stop();
    });
    return child;
  }

  private servicesFor(child: Child): Services {
    const { ledger } = this;
    return {
      settings: () => this.share,
      takeWrites: (account, writes) => ledger.takeWrites(account, writes),
      takeStream: (account) => ledger.takeStream(child, account),
      freeStream: (account) => ledger.countStream(child, account, -1),
      scrape: () => this.metrics.scrape(),
      used: (batch) => {
        for (const other of this.children)
          if (other !== child && other.serving) other.link.tell("usedElsewhere", child.pid as number, batch);
      },
    };
  }
}

/** Runs until a signal, and then until every child has drained. */
export function runParent(settings: Settings, logger: Logger, started: (url: string) => void): Promise<void> {
  if (!cluster.isPrimary)
    refuseSetting(
      "A process manager already runs this server in a cluster: use its fork mode, or unset FANLINE_PROCESSES",
    );
  cluster.setupPrimary({ exec: fileURLToPath(new URL("child-main.js", import.meta.url)), args: [] });
  return new Parent(settings, logger).run(started);
}
