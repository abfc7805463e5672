import type { AccountKey, Position } from "../../../model/change.js";
import { includes, MUTED } from "../../../model/relations.js";
import { NOBODY } from "../../core/rules/viewer.js";
import { type Stream, through } from "./stream.js";

/** A stream with more relations than this is searched, as indexing it would take long, and 200 bytes for each. */
const INDEXED_RELATIONS = 4_096;
/** Units of work that one stream may take in one play before it is detached. A small event costs one unit. */
const ALLOWANCE = 256;

const NONE: ReadonlySet<Stream> = new Set();

class Index<Key> {
  private readonly streams = new Map<Key, Set<Stream>>();

  keys(): Key[] {
    return [...this.streams.keys()];
  }

  get(key: Key): ReadonlySet<Stream> {
    return this.streams.get(key) ?? NONE;
  }

  put(key: Key, stream: Stream, member: boolean): void {
    const streams = this.streams.get(key);
    if (member) {
      if (streams) streams.add(stream);
      else this.streams.set(key, new Set([stream]));
    } else if (streams?.delete(stream) && streams.size === 0) this.streams.delete(key);
  }
}

/** Streams that are played the same changes, found by the accounts that they follow and by their reader. */
export abstract class Roster {
  readonly byReader = new Index<AccountKey>();
  /** The streams of accounts that have never been used, and so have no key yet. */
  readonly byName = new Index<string>();
  /** Those that are not indexed by the accounts that they follow. */
  readonly searched = new Set<Stream>();
  private readonly bySource = new Index<AccountKey>();
  private readonly members = new Set<Stream>();

  /** The last event of the change at this position that all of them are known to have had. */
  abstract stepIn(position: Position): string;

  /** Notes work that was done for one stream in the change at this position, which may detach it there. */
  abstract charge(stream: Stream, units: number, position: Position): void;

  protected abstract isIndexed(stream: Stream): boolean;

  get empty(): boolean {
    return this.members.size === 0;
  }

  all(): Stream[] {
    return [...this.members];
  }

  follows(source: AccountKey): boolean {
    if (this.bySource.get(source).size > 0) return true;
    for (const { relations } of this.searched) if (includes(relations, source)) return true;
    return false;
  }

  /** The streams that follow any of these accounts. */
  following(sources: readonly AccountKey[]): Stream[] {
    const streams = sources.flatMap((source) => [...this.followersOf(source)]);
    return sources.length > 1 ? [...new Set(streams)] : streams;
  }

  oneFollowing(sources: readonly AccountKey[]): Stream | undefined {
    for (const source of sources) for (const stream of this.followersOf(source)) return stream;
    return undefined;
  }

  add(stream: Stream): void {
    stream.roster?.remove(stream);
    stream.roster = this;
    this.members.add(stream);
    if (!this.isIndexed(stream)) this.searched.add(stream);
    this.index(stream, true);
  }

  remove(stream: Stream): boolean {
    if (!this.members.delete(stream)) return false;
    stream.roster = undefined;
    this.index(stream, false);
    this.searched.delete(stream);
    return true;
  }

  /** For a stream that has had all up to a position, and has to read its rules again before it goes on. */
  detach(stream: Stream, position: Position): boolean {
    if (!this.remove(stream)) return false;
    stream.advance(through(position));
    return true;
  }

  /** For an account's first use. */
  identify(stream: Stream, key: AccountKey): void {
    this.remove(stream);
    stream.key = key;
    stream.unused = undefined;
    stream.relations = Uint32Array.of(key);
    this.add(stream);
  }

  /** Gives a stream relations that differ from its own by this one. */
  relate(stream: Stream, relations: Uint32Array, relation: number): void {
    const holds = relations.length > stream.relations.length;
    stream.relations = relations;
    if (relation < MUTED && !this.searched.has(stream)) this.bySource.put(relation, stream, holds);
  }

  private *followersOf(source: AccountKey): Generator<Stream> {
    yield* this.bySource.get(source);
    for (const stream of this.searched) if (includes(stream.relations, source)) yield stream;
  }

  private index(stream: Stream, member: boolean): void {
    if (stream.key === NOBODY) this.byName.put(stream.account, stream, member);
    else this.byReader.put(stream.key, stream, member);
    if (this.searched.has(stream)) return;
    for (const relation of stream.relations)
      if (relation < MUTED) this.bySource.put(relation, stream, member);
  }
}

/** The streams that are up to date. All wait for what is done for any, so each has an allowance of work. */
export class SharedRoster extends Roster {
  private readonly charged = new Map<Stream, number>();

  constructor(private readonly onDetach: (stream: Stream) => void) {
    super();
  }

  renewAllowances(): void {
    this.charged.clear();
  }

  stepIn(): string {
    return "";
  }

  charge(stream: Stream, units: number, position: Position): void {
    const total = (this.charged.get(stream) ?? 0) + units;
    this.charged.set(stream, total);
    if (total > ALLOWANCE) this.detach(stream, position - 1);
  }

  override detach(stream: Stream, position: Position): boolean {
    const detached = super.detach(stream, position);
    if (detached) this.onDetach(stream);
    return detached;
  }

  protected isIndexed({ relations }: Stream): boolean {
    return relations.length <= INDEXED_RELATIONS;
  }
}

/** One stream that is catching up. It takes turns with the others that are, so it needs no allowance. */
export class LoneRoster extends Roster {
  constructor(private readonly stream: Stream) {
    super();
    this.add(stream);
  }

  stepIn(position: Position): string {
    return this.stream.position === position - 1 ? this.stream.step : "";
  }

  charge(): void {}

  protected isIndexed(): boolean {
    return false;
  }
}
