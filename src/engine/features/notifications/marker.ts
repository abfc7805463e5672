import type { AccountKey } from "../../../model/change.js";
import { pause } from "../../../model/retry.js";
import type { Mark, NotificationStore, SeenMarks } from "../../../ports/notification-store.js";
import { sieveFor } from "./guards.js";

/** The least time between two transactions, which leaves the disk to other writes however many marks there are. */
const GATHER_MS = 10;
const ROWS_PER_TRANSACTION = 2_000;
/** With this many unseen groups, a mark is written without finding out whether it covers any. */
const GROUPS_CHECKED = 20;

interface Batch {
  marks: Mark[];
  rows: number;
  saved: Promise<void>;
}

/** Writes marks. One that would change nothing takes no transaction, and those that come together share one. */
export class Marker {
  /** The batch that still takes marks. */
  private open: Batch | undefined;
  /** Resolves when the next batch may be written. */
  private free: Promise<void> = Promise.resolve();

  constructor(private readonly store: NotificationStore) {}

  /** `stored` is what the recipient has seen so far. */
  async seen(recipient: AccountKey, stored: SeenMarks, seen: SeenMarks): Promise<void> {
    if (seen.id <= stored.id && seen.latest <= stored.latest) return;
    const unseen = await this.store.groups(recipient, sieveFor(0), {
      by: "latest",
      after: Math.max(stored.id, stored.latest),
      upTo: Number.MAX_SAFE_INTEGER,
      order: "earliest",
      limit: GROUPS_CHECKED,
    });
    const upTo = Math.max(seen.id, seen.latest);
    if (unseen.length === GROUPS_CHECKED || unseen.some(({ id, read }) => !read && id <= upTo))
      await this.save({ recipient, seen }, 1);
  }

  async read(recipient: AccountKey, ids: readonly number[]): Promise<void> {
    const read = await this.store.unread(recipient, ids);
    if (read.length > 0) await this.save({ recipient, read }, read.length);
  }

  drained(): Promise<void> {
    return this.free;
  }

  private save(mark: Mark, rows: number): Promise<void> {
    if (!this.open || this.open.rows >= ROWS_PER_TRANSACTION) this.open = this.nextBatch();
    this.open.marks.push(mark);
    this.open.rows += rows;
    return this.open.saved;
  }

  private nextBatch(): Batch {
    const marks: Mark[] = [];
    const saved = this.free.then(() => {
      if (this.open?.marks === marks) this.open = undefined;
      return this.store.mark(marks);
    });
    // A failure reaches this batch's callers through `saved`. It must not stop the next batch.
    this.free = saved.catch(() => {}).then(() => pause(GATHER_MS));
    return { marks, rows: 0, saved };
  }
}
