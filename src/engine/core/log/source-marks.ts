import type { AccountKey, Position } from "../../../model/change.js";

const SLOTS = 2 ** 18;

/**
 * For each source, a log position at or after its latest event of some kind. Sources may share a slot, so the size
 * is fixed and the answer errs only upwards. It lets a read dismiss hundreds of sources in a microsecond.
 */
export class SourceMarks {
  private readonly positions = new Float64Array(SLOTS);

  raise(source: AccountKey, position: Position): void {
    if (position > this.at(source)) this.positions[source & (SLOTS - 1)] = position;
  }

  at(source: AccountKey): number {
    return this.positions[source & (SLOTS - 1)] as number;
  }
}

/** A set of sources in fixed space. Sources may share a slot, so `mayHave` can be wrongly true, but never false. */
export class SourceFilter {
  private readonly counts = new Uint16Array(SLOTS);

  add(source: AccountKey, step: 1 | -1): void {
    this.counts[source & (SLOTS - 1)] = (this.counts[source & (SLOTS - 1)] as number) + step;
  }

  mayHave(source: AccountKey): boolean {
    return this.counts[source & (SLOTS - 1)] !== 0;
  }
}
