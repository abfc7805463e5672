import type { AccountKey, Position } from "../../../model/change.js";
import { encodeCursor } from "../../../model/cursor.js";
import type { FanlineError } from "../../../model/errors.js";
import { type AccountPrincipal, type Principal, readingAs } from "../../../model/principal.js";
import type { PostQuery } from "../../core/lists/post-query.js";
import { NOBODY } from "../../core/rules/viewer.js";
import type { History } from "./history.js";

/** One event. All the streams that get it get the same object, so a sink can keep its encoding by it. */
export interface Frame {
  type: "post" | "edit" | "delete" | "reset";
  cursor: string;
  json: string;
}

/** How far a stream has come: through all changes up to a position, and through some events of the next. */
export interface Progress {
  position: Position;
  /** The last of those events, from `stepOf`; empty if there is none. */
  step: string;
}

export function through(position: Position): Progress {
  return { position, step: "" };
}

export function cursorAt({ position, step }: Progress): string {
  return encodeCursor("newer", position) + step;
}

export function frameAt(progress: Progress, type: Frame["type"], json: string): Frame {
  return { type, cursor: cursorAt(progress), json };
}

/** A sink is full when so much is waiting in this process for its consumer. */
export const WAITING_BYTES: number = 256 * 1024;

/** Where a stream's events go. */
export interface Sink {
  /** False when it is full. Nothing is then sent, or kept for it, until it has drained. */
  send(frame: Frame): boolean;
  /** Resolves when it has room, or has been closed. */
  drained(): Promise<void>;
  /**
   * Is told the milliseconds that each stretch of its catching up took. To slow that down it returns a promise, which
   * must not reject: the stream waits for it, and holds up no other.
   */
  spent?(ms: number): Promise<void> | undefined;
  /** Everything up to this cursor has been sent. Comes first of all, and then every so often. */
  beat(cursor: string): void;
  /** The engine has closed the stream. */
  end(reason: FanlineError): void;
}

export class Stream implements Progress {
  key: AccountKey = NOBODY;
  /** See model/relations.ts. Replaced, never changed: it may be the cache's own. */
  relations: Uint32Array = new Uint32Array(0);
  /** The relations hold every change up to here. */
  rulesAt = 0;
  /** Nothing up to here is still to be sent. */
  position = 0;
  step = "";
  /** The page that its latest `reset` called for shows every erasure up to here. */
  resetAt = 0;
  /** While its account has never been used: when the name had last been erased as the stream opened. */
  unused: { erasedMs: number | undefined } | undefined;
  /** The one that it is on: the shared one, or its own while it catches up. */
  roster: { remove(stream: Stream): boolean } | undefined;
  closed = false;
  readonly reader: Principal;

  constructor(
    readonly account: string,
    readonly query: PostQuery,
    readonly sink: Sink,
    /** The one that its positions belong to. */
    public history: History,
    /** The token that opened it, if one did. */
    readonly token: AccountPrincipal | undefined,
  ) {
    this.reader = readingAs(account);
  }

  has({ position, step }: Progress): boolean {
    return position < this.position || (position === this.position && step <= this.step);
  }

  /** It never goes back. */
  advance(progress: Progress): void {
    if (!this.has(progress)) this.jump(progress);
  }

  jump({ position, step }: Progress): void {
    this.position = position;
    this.step = step;
  }
}
