import type { AccountKey, Epoch, Position } from "../../model/change.js";
import { Stopwatch } from "../../model/stopwatch.js";
import type { Inboxes, InboxLimits, OpenInbox, Pass, Push, ReaderState } from "../../ports/inbox-cache.js";
import type { Argument } from "./connection.js";
import { FIXED_ELEMENTS, Layout, needsBody, newStamp } from "./layout.js";
import { CountedCalls, expectedMarks } from "./marks.js";
import type { Runner, ScriptWork } from "./runner.js";
import { DROP, OPEN, PUSH, READ, REWRITE } from "./scripts.js";

/** How long an opened inbox waits to be filled. */
const LEASE_MS = 60_000;
/** About how many pushed ids wait in notes before they are folded in. More makes pushes cheaper and lists larger. */
const LOOSE_IDS = 128;
/** Reading this many notes costs about as much as one compaction. */
const NOTES_PER_COMPACTION = 256;

const HEADS_PER_CALL = 64;
const STATES_PER_CALL = 24;
const IDS_PER_CALL = 20_000;
const KEYS_PER_CALL = 500;
/** Copying this much of a note costs Redis about as much as finding a key. */
const NOTE_BYTES_PER_KEY = 512;

/** States are received and unpacked in batches, which no stopwatch times. A call's fixed price covers a small one. */
const MS_PER_RELATION = 0.00002;
const FREE_RELATIONS = 1_000;

interface Read {
  reader: AccountKey;
  wanted: number;
  peek: boolean;
  watch: Stopwatch | undefined;
  resolve(state: ReaderState | undefined): void;
  reject(error: unknown): void;
}

const KINDS_OF_READ = [false, true].flatMap((peek) => [false, true].map((hasBody) => ({ hasBody, peek })));

interface Note {
  bytes: Buffer;
  /** The list length from which this note calls for compaction. */
  dueAt: number;
}

interface InboxWrite {
  reader: AccountKey;
  note: Note;
}

/** A reader, and the arguments of its rewrite. */
type Rewrite = [
  reader: AccountKey,
  stamp: Buffer,
  notes: number,
  body: Buffer,
  head: Buffer,
  ttlMs: number | "",
];

const REWRITING: ScriptWork<Rewrite> = {
  script: REWRITE,
  // Rewrites come singly, or from one call's worth of whole states.
  batchSize: STATES_PER_CALL,
  readerOf: ([reader]) => reader,
  args: (batch) => batch.flatMap(([, ...args]) => args),
};

export class RedisInboxes implements Inboxes {
  readonly empty = false;
  private readonly layout: Layout;
  private readonly statesPerCall: number;
  private reads: Read[] = [];
  private readonly compacting = new Set<AccountKey>();
  private notesRead = 0;
  private worthCompacting: AccountKey[] = [];

  constructor(
    private readonly runner: Runner,
    private readonly epoch: Epoch,
    private readonly limits: InboxLimits,
  ) {
    this.layout = new Layout(epoch.id);
    this.statesPerCall = Math.min(STATES_PER_CALL, Math.ceil(IDS_PER_CALL / limits.size));
  }

  read(reader: AccountKey, depth: number, peek = false): Promise<ReaderState | undefined> {
    const state = new Promise<ReaderState | undefined>((resolve, reject) => {
      const watch = Stopwatch.running ?? Stopwatch.beginning;
      const wanted = Math.min(depth, this.limits.size);
      // Requests arrive on many sockets in one turn of the event loop, and leave for Redis together.
      const waiting = this.reads.push({ reader, wanted, peek, watch, resolve, reject });
      if (waiting === 1) setImmediate(() => this.sendReads());
    });
    return Stopwatch.across(state);
  }

  async open(reader: AccountKey): Promise<OpenInbox> {
    const { runner, layout, limits } = this;
    const stamp = newStamp();
    const leaseMs = Math.min(LEASE_MS, limits.ttlMs);
    await runner.run({ script: OPEN, batchSize: 1, readerOf: itself, args: () => [stamp, leaseMs] }, [
      reader,
    ]);
    return {
      fill: async (state) => runner.run(REWRITING, [[reader, stamp, 0, ...layout.pack(state), limits.ttlMs]]),
    };
  }

  pass(): Pass {
    const calls = new CountedCalls();
    return {
      empty: false,
      push: (deliveries) => this.push(deliveries, calls),
      drop: (readers, position) => this.drop(readers, position, calls),
      seal: async () => (calls.any ? calls.seal(this.runner, this.epoch) : undefined),
    };
  }

  async push(deliveries: readonly Push[], calls?: CountedCalls): Promise<number> {
    const pushes: InboxWrite[] = [];
    let largestNoteBytes = 0;
    for (const { readers, ids } of deliveries) {
      if (ids.length === 0) continue;
      const bytes = this.layout.note(ids);
      const note = { bytes, dueAt: FIXED_ELEMENTS + Math.ceil(LOOSE_IDS / ids.length) };
      largestNoteBytes = Math.max(largestNoteBytes, bytes.length);
      for (const reader of readers) pushes.push({ reader, note });
    }
    let written = 0;
    const due: AccountKey[] = [];
    const task: ScriptWork<InboxWrite> = {
      script: PUSH,
      batchSize: Math.ceil(KEYS_PER_CALL / Math.ceil(largestNoteBytes / NOTE_BYTES_PER_KEY)),
      readerOf: ({ reader }) => reader,
      args: (batch, group) => [calls?.add(group) ?? "", ...runsOf(batch)],
      done(batch, reply) {
        const [count, ...indexes] = reply as [number, ...number[]];
        written += count;
        for (const index of indexes) due.push((batch[index] as InboxWrite).reader);
      },
    };
    await this.runner.run(task, pushes);
    await this.compact(due);
    return written;
  }

  drop(readers: readonly AccountKey[], _position?: Position, calls?: CountedCalls): Promise<void> {
    const args = (_: unknown, group: number): Argument[] => [calls?.add(group) ?? ""];
    return this.runner.run({ script: DROP, batchSize: KEYS_PER_CALL, readerOf: itself, args }, readers);
  }

  private sendReads(): void {
    const { reads } = this;
    this.reads = [];
    for (const { hasBody, peek } of KINDS_OF_READ) {
      const alike = reads.filter((read) => read.peek === peek && needsBody(read.wanted) === hasBody);
      if (alike.length === 0) continue;
      const task: ScriptWork<Read> = {
        script: READ,
        batchSize: hasBody ? this.statesPerCall : HEADS_PER_CALL,
        readerOf: ({ reader }) => reader,
        args: () => [expectedMarks(this.epoch), hasBody ? 0 : 1, peek ? "" : this.limits.ttlMs],
        done: (batch, reply) => this.answer(batch, reply as (Buffer | null)[], hasBody),
        failed: rejectAll,
      };
      this.runner.run(task, alike).catch((error) => rejectAll(alike, error));
    }
  }

  private answer(batch: readonly Read[], states: (Buffer | null)[], hasBody: boolean): void {
    batch.forEach(({ reader, wanted, watch, resolve }, index) => {
      const bytes = states[index];
      const state = bytes ? this.layout.unpack(bytes, hasBody, wanted) : undefined;
      if (state && state.sources.length > FREE_RELATIONS)
        watch?.charge(state.sources.length * MS_PER_RELATION);
      resolve(state);
      // Reads pay for as much compaction as notes have cost them, and it falls mostly on those with most notes.
      this.notesRead += state?.notes ?? 0;
      if (this.notesRead < NOTES_PER_COMPACTION) return;
      this.notesRead = 0;
      this.worthCompacting.push(reader);
    });
    if (this.worthCompacting.length >= STATES_PER_CALL) void this.compact(this.worthCompacting.splice(0));
  }

  /** Never rejects: a list that is left as it was is as true, and a later push or read tries again. */
  private async compact(candidates: readonly AccountKey[]): Promise<void> {
    const readers = [...new Set(candidates)].filter((reader) => !this.compacting.has(reader));
    if (readers.length === 0) return;
    for (const reader of readers) this.compacting.add(reader);
    const writes: Promise<unknown>[] = [];
    const stamp = newStamp();
    const fetching: ScriptWork<AccountKey> = {
      script: READ,
      batchSize: this.statesPerCall,
      readerOf: itself,
      args: () => [expectedMarks(this.epoch), 0, "", stamp],
      done: (batch, reply) => writes.push(this.rewrite(batch, reply as (Buffer | null)[], stamp)),
      failed() {},
    };
    await Promise.allSettled([this.runner.run(fetching, readers)]);
    await Promise.all(writes);
    for (const reader of readers) this.compacting.delete(reader);
  }

  private rewrite(
    readers: readonly AccountKey[],
    states: (Buffer | null)[],
    stamp: Buffer,
  ): Promise<unknown> {
    const rewrites: Rewrite[] = [];
    const unreadable: AccountKey[] = [];
    readers.forEach((reader, index) => {
      const bytes = states[index];
      if (!bytes) return;
      const state = this.layout.unpack(bytes, true, this.limits.size);
      if (state) rewrites.push([reader, stamp, state.notes, ...this.layout.pack(state), ""]);
      else unreadable.push(reader);
    });
    return Promise.allSettled([this.runner.run(REWRITING, rewrites), this.drop(unreadable)]);
  }
}

function itself(reader: AccountKey): AccountKey {
  return reader;
}

function rejectAll(reads: readonly Read[], error: unknown): void {
  for (const { reject } of reads) reject(error);
}

/** Each note is sent once for the run of keys that it goes to. */
function runsOf(batch: readonly InboxWrite[]): Argument[] {
  const args: Argument[] = [];
  batch.forEach(({ note }, index) => {
    if (batch[index + 1]?.note !== note) args.push(index + 1, note.bytes, note.dueAt);
  });
  return args;
}
