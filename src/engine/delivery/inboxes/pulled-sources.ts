import type { AccountKey, Position, PulledRange } from "../../../model/change.js";
import { BOTTOM, type PostId } from "../../../model/post-id.js";
import { SourceMarks } from "../../core/log/source-marks.js";

export interface Pulled {
  /** Every post that this source left pulled lies from `low` to `head`. */
  head: PostId;
  low: PostId;
  /** None arrived later, so an inbox built since then holds them all. */
  position: Position;
}

/** The sources with posts that were not pushed, which readers merge from their indexes. */
export class PulledSources {
  private readonly sources = new Map<AccountKey, Pulled>();
  private readonly marks = new SourceMarks();
  /** Those with posts worth pushing after all, in the order that they are next looked at. */
  private readonly open = new Set<AccountKey>();

  get size(): number {
    return this.sources.size;
  }

  isOpen(source: AccountKey): boolean {
    return this.open.has(source);
  }

  since(source: AccountKey, position: Position): Pulled | undefined {
    const pulled = this.marks.at(source) > position ? this.sources.get(source) : undefined;
    return pulled && pulled.position > position ? pulled : undefined;
  }

  add([source, headText, position, lowText]: PulledRange): void {
    const [head, low] = [BigInt(headText), lowText === null ? BOTTOM : BigInt(lowText)];
    const known = this.sources.get(source) ?? { head, low, position };
    if (head > known.head) known.head = head;
    if (low < known.low) known.low = low;
    if (position > known.position) known.position = position;
    this.sources.set(source, known);
    this.marks.raise(source, position);
    if (lowText !== null) this.open.add(source);
  }

  /** The range has been pushed down to `head`. If more was left pulled meanwhile, the source stays as it is. */
  lower([source, top, position, low]: PulledRange, head: string | null): void {
    const known = this.sources.get(source);
    if (!known || known.position > position || known.head > BigInt(top) || known.low < BigInt(low ?? 0))
      return;
    this.open.delete(source);
    if (head === null) this.sources.delete(source);
    else if (BigInt(head) < known.head) known.head = BigInt(head);
  }

  /** The next few open sources, which go to the back of the line. */
  nextOpen(limit: number, wanted: (source: AccountKey) => boolean): AccountKey[] {
    const taken: AccountKey[] = [];
    for (const source of this.open) if (wanted(source) && taken.push(source) >= limit) break;
    for (const source of taken) if (this.open.delete(source)) this.open.add(source);
    return taken;
  }

  /** Forgets them all, and gives the latest position that any had. */
  clear(): number {
    let latest = 0;
    for (const { position } of this.sources.values()) latest = Math.max(latest, position);
    this.sources.clear();
    this.open.clear();
    return latest;
  }
}
