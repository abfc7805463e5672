import type { AccountKey } from "../../model/change.js";
import { includes, MUTED, rankOf } from "../../model/relations.js";
import { NOBODY } from "../rules/viewer.js";
import type { Stream } from "./stream.js";

const NONE: ReadonlySet<Stream> = new Set();

class Index<Key> {
  private readonly streams = new Map<Key, Set<Stream>>();

  get empty(): boolean {
    return this.streams.size === 0;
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

/** Streams, found by the accounts that they follow and by their reader. */
export class Roster {
  readonly bySource = new Index<AccountKey>();
  readonly byReader = new Index<AccountKey>();
  /** The streams of accounts that have never been used, and so have no key yet. */
  readonly byName = new Index<string>();
  private readonly members = new Set<Stream>();

  get empty(): boolean {
    return this.members.size === 0;
  }

  all(): Stream[] {
    return [...this.members];
  }

  has(stream: Stream): boolean {
    return this.members.has(stream);
  }

  add(stream: Stream): void {
    this.members.add(stream);
    this.index(stream, true);
  }

  remove(stream: Stream): boolean {
    if (!this.members.delete(stream)) return false;
    this.index(stream, false);
    return true;
  }

  /** For an account's first use. */
  identify(stream: Stream, key: AccountKey): void {
    this.remove(stream);
    stream.key = key;
    stream.relations = Uint32Array.of(key);
    this.add(stream);
  }

  relate(stream: Stream, relation: number, holds: boolean): void {
    const { relations } = stream;
    if (includes(relations, relation) === holds) return;
    const at = rankOf(relations, relation);
    stream.relations = new Uint32Array(relations.length + (holds ? 1 : -1));
    stream.relations.set(relations.subarray(0, at));
    if (holds) stream.relations[at] = relation;
    stream.relations.set(relations.subarray(holds ? at : at + 1), holds ? at + 1 : at);
    if (relation < MUTED) this.bySource.put(relation, stream, holds);
  }

  private index(stream: Stream, member: boolean): void {
    if (stream.key === NOBODY) this.byName.put(stream.account, stream, member);
    else this.byReader.put(stream.key, stream, member);
    for (const relation of stream.relations)
      if (relation < MUTED) this.bySource.put(relation, stream, member);
  }
}
