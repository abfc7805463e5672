import type { Position } from "../../../model/change.js";
import { Stopwatch } from "../../../model/stopwatch.js";
import type { ChangeLog } from "../../../ports/store.js";
import { Wakeup } from "../wakeup.js";
import type { View } from "./view.js";

const COMMITS_PER_QUERY = 256;
/** A process that is further behind than this many queries starts afresh. */
const QUERIES_PER_LOOK = 200;

/** Keeps the view up with the change log. Looks never overlap, and callers that are waiting share the next. */
export class LogFollower {
  /** Rings when the view has moved on or been replaced. */
  readonly moved = new Wakeup();
  private running: Promise<View> | undefined;
  private next: Promise<View> | undefined;

  constructor(
    private readonly log: ChangeLog,
    private readonly loadView: () => Promise<View>,
    public view: View,
  ) {}

  /** Resolves after a look that began after this call, so the view has every write acknowledged before it. */
  catchUp(): Promise<View> {
    this.next ??= new Promise((resolve, reject) => {
      const begin = (): void => {
        this.next = undefined;
        this.running = this.look();
        this.running.then(resolve, reject);
      };
      // Waiting for the end of the event loop's turn gathers all the requests that came in during it.
      if (!this.running) setImmediate(begin);
      else {
        // Those who waited through a failed look are told at once, and not after a second timeout.
        this.running.then(
          () => setImmediate(begin),
          (error: unknown) => {
            this.next = undefined;
            reject(error);
          },
        );
      }
    });
    return Stopwatch.acrossLook(this.next);
  }

  /** Catches up if the view is short of a position. Resolves to false if that replaced the view instead. */
  async reach(view: View, position: Position): Promise<boolean> {
    return position <= view.position || (await this.catchUp()) === view;
  }

  private async look(): Promise<View> {
    try {
      const { view } = this;
      const { mark } = view;
      if (!(await this.advance(view))) this.view = await this.loadView();
      if (this.view.mark !== mark) this.moved.ring();
      return this.view;
    } finally {
      this.running = undefined;
    }
  }

  private async advance(view: View): Promise<boolean> {
    for (let query = 0; query < QUERIES_PER_LOOK; query++) {
      const commits = await this.log.after(view.mark, COMMITS_PER_QUERY);
      if (!commits || !view.advance(commits)) return false;
      if (commits.length < COMMITS_PER_QUERY) return true;
    }
    return false;
  }
}
