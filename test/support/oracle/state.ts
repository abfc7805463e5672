// Nothing here is ever overwritten, so any question can be asked of any instant: the number of batches so far.
import type { Post, Ref, Visibility } from "./types.js";

export const NOW = Infinity;

export class History<Value> {
  readonly versions: [instant: number, value: Value][] = [];

  at(instant = NOW): Value | undefined {
    return this.versions.findLast(([since]) => since <= instant)?.[1];
  }
}

/** Each holds the serial number of its start, or 0 once it is undone. */
export type Marks<Key> = Map<Key, History<number>>;
export type Relation = "follow" | "request" | "mute" | "block";

/** A name that is used again after an erasure is another account. */
export class Account {
  readonly carried: Entry[] = [];
  readonly byExternalId = new Map<string, History<Entry>>();
  readonly links: Record<Relation, Marks<Account>> = {
    follow: new Map(),
    request: new Map(),
    mute: new Map(),
    block: new Map(),
  };
  readonly data = new History<unknown>();
  readonly private = new History<boolean>();
  readonly erased = new History<true>();
  /** "claimed" once it was set up or imported, or followed somebody; "active" once a post was made to it or by it. */
  readonly standing = new History<"claimed" | "active">();
  /** The accounts that asked to follow it before it was claimed, and that nobody has approved. */
  readonly early: Marks<Account> = new Map();

  constructor(readonly name: string) {}

  /** An erased account stands in no relation. */
  has(relation: Relation, other: Account, instant = NOW): boolean {
    if (!this.links[relation].get(other)?.at(instant)) return false;
    return !this.erased.at(instant) && !other.erased.at(instant);
  }

  follows(other: Account, instant = NOW): boolean {
    return other === this || this.has("follow", other, instant);
  }

  /** Whichever of the two made the block. */
  blocks(other: Account, instant = NOW): boolean {
    return this.has("block", other, instant) || other.has("block", this, instant);
  }
}

/** Somebody who is signed out. */
export const VISITOR = new Account("");

/** One post through time. */
export interface Entry {
  id: string | undefined;
  timeMs: number;
  /** Counts all posts, and breaks ties of time. */
  order: number;
  imported: boolean;
  born: number;
  author: Account;
  feeds: Account[];
  notify: Account[];
  visibility: Visibility;
  /** With visibility "feeds": whose followers it is for. */
  addressed: Account[];
  /** The repost that a reply was given to, if that was not for everybody. */
  via?: Entry;
  askedVisibility: Visibility | undefined;
  parent?: { as: "reply" | "repost" | "quote"; entry: Entry };
  children: Entry[];
  first: Post;
  /** Null once deleted. */
  content: History<Post | null>;
  reactions: Map<Account, Marks<string>>;
}

export function contentAt({ author, content }: Entry, instant = NOW): Post | undefined {
  return author.erased.at(instant) ? undefined : (content.at(instant) ?? undefined);
}

export const feedOrder = (a: Entry, b: Entry): number => b.timeMs - a.timeMs || b.order - a.order;

export class State {
  instant = 0;
  posts = 0;
  readonly byId = new Map<string, Entry>();
  /** Imported posts, whose ids are learnt from pages. */
  readonly imported: Entry[] = [];
  readonly names = new Map<string, History<Account>>();
  private serial = 0;
  private undo: (() => void)[] = [];

  /** For reading: a name that is not in use looks like an account with nothing in it. */
  peek(name: string, instant = NOW): Account {
    const account = this.names.get(name)?.at(instant);
    return account && !account.erased.at(instant) ? account : new Account(name);
  }

  /** For writing: an account exists from its first use. */
  use(name: string): Account {
    const account = this.peek(name);
    if (this.names.get(name)?.at() !== account) this.put(this.names, name, account);
    return account;
  }

  /** Whether the name was erased, and has not been used since. */
  isErased(name: string): boolean {
    return this.names.get(name)?.at()?.erased.at() === true;
  }

  /** Whether any account of this name was erased. */
  wasErased(name: string): boolean {
    return this.names.get(name)?.versions.some(([, account]) => account.erased.at()) ?? false;
  }

  /** Whether the name was private when it was last erased in use, and has since neither been given a privacy nor posted. */
  isAbandoned(name: string): boolean {
    const holders = this.names.get(name)?.versions.map(([, account]) => account) ?? [];
    for (const holder of holders.toReversed()) {
      if (holder.erased.at() && holder.private.at()) return true;
      if (holder.private.at() !== undefined || holder.standing.at() === "active") return false;
    }
    return false;
  }

  raise(account: Account, standing: "claimed" | "active"): void {
    if (account.standing.at() !== "active") this.set(account.standing, standing);
  }

  find(ref: Ref): Entry | undefined {
    if (typeof ref === "string") return this.byId.get(ref);
    return this.peek(ref.author).byExternalId.get(ref.externalId)?.at();
  }

  learn(entry: Entry, id: string | undefined): Entry {
    entry.id ??= id;
    if (entry.id) this.byId.set(entry.id, entry);
    return entry;
  }

  /** All or none, at a new instant. */
  atomically<Value>(work: () => Value): Value {
    this.instant++;
    try {
      return work();
    } catch (error) {
      for (const step of this.undo.reverse()) step();
      throw error;
    } finally {
      this.undo = [];
    }
  }

  set<Value>(history: History<Value>, value: Value): void {
    this.append(history.versions, [this.instant, value]);
  }

  put<Key, Value>(map: Map<Key, History<Value>>, key: Key, value: Value): void {
    const history = map.get(key) ?? new History<Value>();
    map.set(key, history);
    this.set(history, value);
  }

  /** Gives whether that changed anything. An undoing is remembered even if it did not. */
  mark<Key>(marks: Marks<Key>, key: Key, holds: boolean): boolean {
    const changed = Boolean(marks.get(key)?.at()) !== holds;
    if (changed || !holds) this.put(marks, key, holds ? ++this.serial : 0);
    return changed;
  }

  append<Item>(items: Item[], item: Item): void {
    items.push(item);
    this.undo.push(() => items.pop());
  }
}
