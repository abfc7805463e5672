import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import type { Position } from "../../../model/change.js";
import { firstWhere } from "../../../model/search.js";
import type { LogMark } from "../../../ports/rows.js";
import type { ChangeLog, Commit } from "../../../ports/store.js";
import { bytesIn, type LiveChange, liveChanges } from "./changes.js";

/** How far back a stream can resume, in log positions. */
export const REPLAYED_CHANGES = 100_000;

const COMMITS_PER_QUERY = 512;
/** A stream that is catching up is handed at most so many changes at a time. */
const PART_SIZE = 512;
const PART_BYTES = 200;
/** Of the budget. By default the rest holds as many older changes as a stream can ask for. */
const LATEST_SHARE = 1 / 4;

/** All the changes from some position up to another. */
interface Part {
  changes: LiveChange[];
  upTo: Position;
}

function partAfter(position: Position, { changes, upTo }: Part): Part {
  const start = firstWhere(changes.length, (at) => (changes[at] as LiveChange).position > position);
  const next = changes[start + PART_SIZE];
  return { changes: changes.slice(start, start + PART_SIZE), upTo: next ? next.position - 1 : upTo };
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
  /** What streams have read from below the floor, under the position that each part comes after. */
  private readonly older: LRUCache<number, Part>;

  constructor(
    private readonly log: ChangeLog,
    private mark: LogMark,
    private readonly budgetBytes: number,
  ) {
    this.floor = mark.position;
    this.older = new LRUCache({
      maxSize: Math.ceil(budgetBytes * (1 - LATEST_SHARE)),
      sizeCalculation: ({ changes }) => PART_BYTES + bytesIn(changes),
    });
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

  /** The next few changes after a position that is below the mark. Undefined if some have been trimmed. */
  async after(position: Position): Promise<Part | undefined> {
    if (position >= this.floor) return partAfter(position, { changes: this.changes, upTo: this.position });
    // Parts begin at round positions, so that streams share them. The log may have been trimmed inside one.
    const start = position - (position % PART_SIZE);
    const known = this.older.get(start);
    const part =
      known && known.upTo > position ? known : ((await this.read(start)) ?? (await this.read(position)));
    return part && partAfter(position, part);
  }

  private async read(after: number): Promise<Part | undefined> {
    const upTo = Math.min(after + PART_SIZE, this.position);
    const { commits, lost } = await this.log.since(after, PART_SIZE, upTo);
    if (lost || commits.length === 0) return undefined;
    const changes = liveChanges(commits).filter(({ position }) => position > after && position <= upTo);
    this.older.set(after, { changes, upTo });
    return { changes, upTo };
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

  private trim(): void {
    if (this.bytes <= this.budgetBytes * LATEST_SHARE) return;
    const dropped = this.changes.splice(0, Math.ceil(this.changes.length / 2));
    this.bytes -= bytesIn(dropped);
    this.floor = (dropped.at(-1) as LiveChange).position;
  }
}
