import type { Engine } from "../engine/engine.js";
import { FanlineError } from "../model/errors.js";
import { APPLICATION } from "../model/principal.js";
import type { ImportCounts } from "../model/records.js";
import type { Located } from "./columns.js";
import { prefixed } from "./problems.js";

/** A chunk holds the write lock, so this is about how long a write to a server beside the import may wait. */
const CHUNK_MS = 100;
const FEWEST_ROWS = 250;
const MOST_ROWS = 20_000;
const MOST_CHARACTERS = 4 * 1024 * 1024;

/** Commits rows in order, in chunks that it sizes by how long the last one took. */
export class Loader {
  readonly counts: ImportCounts = { added: 0, present: 0, skipped: 0 };
  private rows: Located[] = [];
  private characters = 0;
  private chunkRows = FEWEST_ROWS;
  private inFlight: Promise<void> | undefined;

  constructor(
    private readonly engine: Pick<Engine, "importRecords">,
    private readonly onCommit: (counts: ImportCounts) => void,
  ) {}

  /** Whether it is time to send. */
  add(row: Located): boolean {
    this.characters += row.size;
    return this.rows.push(row) >= this.chunkRows || this.characters >= MOST_CHARACTERS;
  }

  /** Resolves once the chunk before has been committed. The next can then be read while the database works on this one. */
  async send(): Promise<void> {
    const { rows } = this;
    [this.rows, this.characters] = [[], 0];
    await this.inFlight;
    this.inFlight = this.timedCommit(rows);
    // It is awaited later.
    this.inFlight.catch(() => {});
  }

  async finish(): Promise<void> {
    await this.send();
    await this.inFlight;
  }

  private async timedCommit(rows: readonly Located[]): Promise<void> {
    const startMs = performance.now();
    await this.commit(rows);
    const fitting = (rows.length * CHUNK_MS) / Math.max(1, performance.now() - startMs);
    // One slow commit, such as one that ends in a checkpoint, says little about the next.
    this.chunkRows = Math.max(
      FEWEST_ROWS,
      this.chunkRows / 2,
      Math.min(fitting, this.chunkRows * 2, MOST_ROWS),
    );
  }

  private async commit(rows: readonly Located[]): Promise<void> {
    if (rows.length === 0) return;
    let counts: ImportCounts;
    try {
      counts = await this.engine.importRecords(
        APPLICATION,
        rows.map(({ record }) => record),
      );
    } catch (error) {
      if (!(error instanceof FanlineError) || error.index === undefined) throw error;
      // The rows before the fault go in, so that the outcome does not depend on where a chunk happened to start.
      await this.commit(rows.slice(0, error.index));
      throw prefixed(error, `Line ${rows[error.index]?.line}:`);
    }
    for (const verdict of ["added", "present", "skipped"] as const) this.counts[verdict] += counts[verdict];
    this.onCommit(this.counts);
  }
}
