import type { AccountKey, Position } from "../../model/change.js";
import type { Clock } from "../../model/clock.js";
import { IdWindow } from "../../model/id-window.js";
import type { Inboxes, InboxLimits, OpenInbox, Pass, Push, ReaderState } from "../../ports/inbox-cache.js";

export interface MemoryLimits extends InboxLimits {
  budgetBytes: number;
}

const UNFILLED = new Uint32Array(0);
/** What the objects around one reader's arrays take. */
const OVERHEAD_BYTES = 600;
/** A read moves its reader to the back of the eviction order at most this often, since moving costs. */
const REORDER_MS = 1_000;

class Entry implements ReaderState {
  builtAt = -1;
  sources: Uint32Array = UNFILLED;
  orderedMs: number;

  constructor(
    readonly inbox: IdWindow,
    public readMs: number,
  ) {
    this.orderedMs = readMs;
  }

  get bytes(): number {
    return OVERHEAD_BYTES + this.sources.byteLength + this.inbox.ids.byteLength;
  }
}

/**
 * A general LRU cache will not do here: a push changes an entry's size, yet must neither count as a use nor
 * put off its expiry.
 */
export class MemoryInboxes implements Inboxes {
  /** Longest idle first. */
  private readonly entries = new Map<AccountKey, Entry>();
  private bytes = 0;
  private sweptMs = 0;

  constructor(
    private readonly limits: MemoryLimits,
    private readonly clock: Clock,
  ) {}

  get empty(): boolean {
    return this.entries.size === 0;
  }

  async read(reader: AccountKey, _depth?: number, peek = false): Promise<ReaderState | undefined> {
    const now = this.clock();
    const entry = this.live(reader, now);
    if (!entry || entry.sources === UNFILLED) return undefined;
    if (peek) return entry;
    entry.readMs = now;
    if (now - entry.orderedMs >= REORDER_MS) {
      entry.orderedMs = now;
      this.entries.delete(reader);
      this.entries.set(reader, entry);
    }
    return entry;
  }

  async open(reader: AccountKey): Promise<OpenInbox> {
    this.remove(reader);
    const entry = new Entry(new IdWindow(this.limits.size), this.clock());
    this.entries.set(reader, entry);
    this.bytes += entry.bytes;
    return {
      fill: async ({ builtAt, sources, inbox }) => {
        if (this.entries.get(reader) !== entry) return;
        this.bytes -= entry.bytes;
        entry.builtAt = builtAt;
        entry.sources = sources;
        entry.inbox.fill(inbox);
        this.bytes += entry.bytes;
        this.sweep(this.clock());
      },
    };
  }

  async push(deliveries: readonly Push[]): Promise<number> {
    const now = this.clock();
    let written = 0;
    for (const { readers, ids } of deliveries) {
      for (const reader of readers) {
        const inbox = this.live(reader, now)?.inbox;
        if (!inbox) continue;
        const before = inbox.ids.length;
        for (const id of ids) inbox.add(id);
        this.bytes += (inbox.ids.length - before) * BigInt64Array.BYTES_PER_ELEMENT;
        written++;
      }
    }
    this.sweep(now);
    return written;
  }

  async drop(readers: readonly AccountKey[], position: Position): Promise<void> {
    for (const reader of readers) {
      if ((this.entries.get(reader)?.builtAt ?? position) < position) this.remove(reader);
    }
  }

  pass(): Pass {
    return this;
  }

  async seal(): Promise<undefined> {}

  private live(reader: AccountKey, now: number): Entry | undefined {
    const entry = this.entries.get(reader);
    if (!entry || now - entry.readMs < this.limits.ttlMs) return entry;
    this.remove(reader);
    return undefined;
  }

  private remove(reader: AccountKey): void {
    this.bytes -= this.entries.get(reader)?.bytes ?? 0;
    this.entries.delete(reader);
  }

  /** Frees expired inboxes, and then, over budget, the longest idle, with room to spare so that it runs seldom. */
  private sweep(now: number): void {
    const { budgetBytes, ttlMs } = this.limits;
    const over = this.bytes > budgetBytes;
    if (!over && Math.abs(now - this.sweptMs) < REORDER_MS) return;
    this.sweptMs = now;
    const target = over ? budgetBytes * 0.99 : budgetBytes;
    for (const [reader, entry] of this.entries) {
      if (this.bytes <= target && now - entry.readMs < ttlMs) break;
      this.remove(reader);
    }
  }
}
