import { isDeepStrictEqual } from "node:util";
import type { AccountKey, Position } from "../../../model/change.js";
import { BLOCKED, includes, MUTED, rankOf } from "../../../model/relations.js";
import type { Store } from "../../../ports/store.js";
import type { LogFollower } from "../../core/log/log-follower.js";
import { isPostChange, type LiveChange } from "./changes.js";
import { Newcomers } from "./newcomers.js";
import type { Pace } from "./pace.js";
import { PostEvents } from "./post-events.js";
import type { Reposts } from "./reposts.js";
import type { Roster } from "./roster.js";
import { frameAt, type Stream, through } from "./stream.js";

/** Copying this many relations costs a stream one unit of its work allowance (see roster.ts). */
const RELATIONS_PER_UNIT = 4_096;

function toggled(relations: Uint32Array, relation: number, holds: boolean): Uint32Array {
  const at = rankOf(relations, relation);
  const changed = new Uint32Array(relations.length + (holds ? 1 : -1));
  changed.set(relations.subarray(0, at));
  if (holds) changed[at] = relation;
  changed.set(relations.subarray(holds ? at : at + 1), holds ? at + 1 : at);
  return changed;
}

/**
 * Plays changes, in order, to a roster of streams: all those that are up to date, or one that is catching up. Each
 * stream skips what it has had, so after a failure the same changes can be played again. A stream that cannot go on
 * from the log alone is detached, with its position where it has to resume. Work stops when the roster is empty.
 */
export class Dispatcher<Streams extends Roster = Roster> {
  private readonly events: PostEvents;
  private readonly newcomers: Newcomers;

  constructor(
    store: Store,
    private readonly log: LogFollower,
    reposts: Reposts,
    readonly roster: Streams,
  ) {
    this.events = new PostEvents(log, roster, reposts);
    this.newcomers = new Newcomers(store, roster);
  }

  /** The view must have reached these changes. */
  async play(changes: readonly LiveChange[], pace: Pace): Promise<void> {
    const { events, roster } = this;
    await this.newcomers.identify(changes);
    for (let at = 0, prepared = 0; at < changes.length && !roster.empty; at++) {
      if (at === prepared) prepared = await events.prepare(changes, at);
      const change = changes[at] as LiveChange;
      this.applyRules(change);
      if (isPostChange(change) && events.concern(change)) await events.announce(change, pace);
      const breath = pace.breathe();
      if (breath) await breath;
    }
  }

  private applyRules(change: LiveChange): void {
    const { position } = change;
    switch (change.kind) {
      case "follow.created":
      case "follow.deleted":
        this.relate(change.reader, position, change.source, change.kind === "follow.created");
        break;
      case "mute.created":
      case "mute.deleted":
        this.relate(change.reader, position, change.source + MUTED, change.kind === "mute.created");
        break;
      case "block.created":
        this.relate(change.reader, position, change.source + BLOCKED, true);
        this.relate(change.source, position, change.reader + BLOCKED, true);
        break;
      // The other account may have a block of its own. Only the store knows, so both reload their relations.
      case "block.deleted":
        this.reload(change.reader, position);
        this.reload(change.source, position);
        break;
      case "imported":
        for (const reader of change.readers) this.reload(reader, position);
        break;
      // Its followers may be showing any number of its posts. Others are told of each as it is purged.
      case "account.erased":
        this.reload(change.account, position);
        for (const stream of this.roster.following([change.account]))
          if (stream.key !== change.account) this.reset(stream, position);
        break;
      // A stream that loaded its relations after this purge lacked the follow, so the erasure did not reset it.
      case "purged":
        for (const follower of change.followers ?? [])
          for (const stream of this.roster.byReader.get(follower))
            if (stream.rulesAt >= position) this.reset(stream, position);
        break;
    }
  }

  /** The reader's streams whose rules lack the change at this position. */
  private outdated(reader: AccountKey, position: Position): Stream[] {
    return [...this.roster.byReader.get(reader)].filter(({ rulesAt }) => rulesAt < position);
  }

  private relate(reader: AccountKey, position: Position, relation: number, holds: boolean): void {
    // A reader's streams share one copy.
    let [before, after]: (Uint32Array | undefined)[] = [];
    for (const stream of this.outdated(reader, position)) {
      const { relations } = stream;
      stream.rulesAt = position;
      stream.advance(through(position));
      if (includes(relations, relation) === holds) continue;
      if (!after || !isDeepStrictEqual(relations, before))
        [before, after] = [relations, toggled(relations, relation, holds)];
      this.roster.relate(stream, after, relation);
      this.roster.charge(stream, relations.length / RELATIONS_PER_UNIT, position);
    }
  }

  private reload(reader: AccountKey, position: Position): void {
    for (const stream of this.outdated(reader, position)) this.roster.detach(stream, position);
  }

  /** The page that the client then loads shows every erasure that the view has, so those need no other reset. */
  private reset(stream: Stream, position: Position): void {
    if (stream.position >= position || stream.resetAt >= position) return;
    stream.advance(through(position));
    stream.resetAt = this.log.view.position;
    if (!stream.sink.send(frameAt(stream, "reset", "{}"))) this.roster.detach(stream, position);
  }
}
