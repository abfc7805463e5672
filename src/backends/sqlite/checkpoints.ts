import type { Connection } from "./connection.js";

/** A transaction that adds this many rows is taken for one of a series, as in an import. */
const BULK_ROWS = 2_000;
const CHECKPOINT_PAGES = { usual: 1_000, bulk: 16_000 };
const COMPANY_MS = 60_000;

/**
 * Bulk transactions write the same pages over and over, and a checkpoint copies only the last version of each, so
 * they put it off. But not while another process writes: its next commit would have to do the work instead.
 */
export class Checkpoints {
  private pages = CHECKPOINT_PAGES.usual;
  private inserted = 0;
  private dataVersion: unknown;
  private aloneFromMs = 0;

  constructor(private readonly writer: Connection) {}

  beforeCommit(): void {
    const { inserted, database } = this.writer;
    const pages =
      CHECKPOINT_PAGES[inserted - this.inserted >= BULK_ROWS && this.isAlone() ? "bulk" : "usual"];
    // This pragma acts when it is prepared, so it cannot be among the statements that are kept.
    if (pages !== this.pages) database.exec(`pragma wal_autocheckpoint = ${pages}`);
    this.pages = pages;
    this.inserted = inserted;
  }

  private isAlone(): boolean {
    // It changes whenever another connection commits.
    const version = this.writer.run("pragma data_version")[0]?.[0];
    if (version !== (this.dataVersion ?? version)) this.aloneFromMs = performance.now() + COMPANY_MS;
    this.dataVersion = version;
    return performance.now() >= this.aloneFromMs;
  }
}
