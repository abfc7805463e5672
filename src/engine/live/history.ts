import { isDeepStrictEqual } from "node:util";
import { bytesOf, type Change, isJob, type Job } from "../../model/change.js";
import type { ChangeLog, Commit, LogMark } from "../../ports/store.js";

/** How far back a stream can resume, in log positions. */
export const REPLAYED_CHANGES = 100_000;

const COMMITS_PER_QUERY = 512;

/** A change that can matter to a stream. A purge cannot: all that it removes was hidden already. */
export type LiveChange = Exclude<Job, { kind: "purged" }> | PostChange;

export type PostChange = Change<"post.created" | "post.edited" | "post.deleted">;

export function isPostChange(change: Change): change is PostChange {
  return change.kind.startsWith("post.");
}

function liveChanges(commits: readonly Commit[]): LiveChange[] {
  return commits
    .flatMap(({ changes }) => changes)
    .filter(
      (change): change is LiveChange => isPostChange(change) || (isJob(change) && change.kind !== "purged"),
    );
}

function bytesIn(changes: readonly LiveChange[]): number {
  return changes.reduce((sum, change) => sum + bytesOf(change), 0);
}

/**
 * The recent log, as streams need it. It keeps a mark of its own, so it carries on when the view is replaced, and is
 * shared, so that thousands of streams that reconnect together read the store once.
 */
export class History {
  /** All those after the floor and up to the mark. */
  private changes: LiveChange[] = [];
  private floor: number;
  private bytes = 0;
  private last: Commit | undefined;
  private anchoring: Promise<Commit | undefined> | undefined;
  private deepening: Promise<boolean> | undefined;

  constructor(
    private readonly log: ChangeLog,
    private mark: LogMark,
    /** A stream that resumes from further back than this holds has the rest read from the store. */
    private readonly budgetBytes: number,
  ) {
    this.floor = mark.position;
  }

  get position(): number {
    return this.mark.position;
  }

  /** Reads the commit at the mark, by which the history is known again after the database has restarted. */
  async anchor(): Promise<void> {
    if (this.last) return;
    this.anchoring ??= this.commitAtMark().finally(() => {
      this.anchoring = undefined;
    });
    const commit = await this.anchoring;
    if (commit?.stamp === this.mark.stamp) this.last ??= commit;
  }

  /** Reads on, no further than `limit`. Undefined if the log no longer continues this history. */
  async extend(limit: number): Promise<LiveChange[] | undefined> {
    const commits = (await this.following())?.filter(({ position }) => position <= limit);
    const last = commits?.at(-1);
    if (!commits || !last) return commits && [];
    const added = liveChanges(commits);
    this.trim();
    for (const change of added) this.changes.push(change);
    this.bytes += bytesIn(added);
    this.mark = { position: last.position, stamp: last.stamp };
    this.last = last;
    return added;
  }

  /** The changes after a position, and the position that they reach. Undefined if some have been trimmed. */
  async after(position: number): Promise<{ changes: LiveChange[]; upTo: number } | undefined> {
    while (position < this.floor) {
      const own = !this.deepening;
      this.deepening ??= this.deepen(position).finally(() => {
        this.deepening = undefined;
      });
      if (!(await this.deepening) && own) return undefined;
    }
    const start = this.changes.findLastIndex((change) => change.position <= position) + 1;
    return { changes: this.changes.slice(start), upTo: this.position };
  }

  private async commitAtMark(): Promise<Commit | undefined> {
    return (await this.log.since(this.position - 1, 1)).commits[0];
  }

  /** A restart changes every stamp, but only a restore changes what was committed. */
  private async following(): Promise<Commit[] | undefined> {
    const commits = await this.log.after(this.mark, COMMITS_PER_QUERY);
    if (commits) return commits;
    const found = await this.commitAtMark();
    if (!found || !isDeepStrictEqual(found, { ...this.last, stamp: found.stamp })) return undefined;
    this.mark = { position: found.position, stamp: found.stamp };
    return this.log.after(this.mark, COMMITS_PER_QUERY);
  }

  private async deepen(floor: number): Promise<boolean> {
    const older: LiveChange[][] = [];
    for (let at = floor; at < this.floor; ) {
      const { commits, lost } = await this.log.since(at, COMMITS_PER_QUERY);
      const last = commits.at(-1);
      if (lost || !last) return false;
      older.push(liveChanges(commits).filter(({ position }) => position > floor && position <= this.floor));
      at = last.position;
    }
    this.changes = older.flat().concat(this.changes);
    this.bytes = bytesIn(this.changes);
    this.floor = floor;
    return true;
  }

  private trim(): void {
    if (this.bytes <= this.budgetBytes || this.deepening) return;
    const dropped = this.changes.splice(0, Math.ceil(this.changes.length / 2));
    this.bytes -= bytesIn(dropped);
    this.floor = (dropped.at(-1) as LiveChange).position;
  }
}
