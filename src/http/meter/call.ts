import type { IncomingMessage } from "node:http";
import { FanlineError } from "../../model/errors.js";
import { Stopwatch } from "../../model/stopwatch.js";

export class CallerGone extends FanlineError {
  constructor() {
    super("closed", "The caller has gone");
  }
}

/** One request with the admin key, which is charged nothing. A read stops when its caller has gone. */
export class Call extends Stopwatch {
  /** A write that has arrived is made, whether or not its caller waits for the answer. */
  protected readonly reads: boolean;

  constructor(protected readonly request: IncomingMessage) {
    super();
    this.reads = request.method === "GET" || request.method === "HEAD";
  }

  charge(_ms: number): void {}

  restMs(): number {
    return 0;
  }

  reasonToStop(): Error | undefined {
    return this.reads && this.request.socket.destroyed ? new CallerGone() : undefined;
  }

  /** Says that the handler has the call, and will `finish` it whatever its caller does. */
  keep(): void {}

  /** Runs the handler as this call's work. `finish` must follow, however that ends. */
  run<Result>(handle: () => Promise<Result>): Promise<Result> {
    this.keep();
    return this.timed ? this.turn().then(() => this.begin(handle)) : this.begin(handle);
  }

  /** Is told how much has been sent in answer. */
  finish(_sentBytes: number): void {
    this.end();
  }

  private begin<Result>(handle: () => Promise<Result>): Promise<Result> {
    Stopwatch.beginning = this;
    try {
      return handle();
    } catch (error) {
      return Promise.reject(error);
    } finally {
      Stopwatch.beginning = undefined;
    }
  }
}
