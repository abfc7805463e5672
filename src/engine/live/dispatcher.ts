import { setImmediate } from "node:timers/promises";
import type { AccountKey } from "../../model/change.js";
import { isOutage } from "../../model/errors.js";
import { BLOCKED, MUTED } from "../../model/relations.js";
import type { Context } from "../context.js";
import { OutlivedTokens } from "../erasure/outlived-tokens.js";
import type { LogFollower } from "../log/log-follower.js";
import { isPostChange, type LiveChange, type PostChange } from "./history.js";
import { PostEvents } from "./post-events.js";
import type { Reposts } from "./reposts.js";
import { Roster } from "./roster.js";
import { frameAt, type Stream } from "./stream.js";

/** Changes whose posts are loaded together. */
const CHANGES_PER_BATCH = 1_000;
/** After so many sends, requests get a turn. */
const SENDS_PER_TURN = 2_000;

function accountsIn(change: LiveChange): readonly AccountKey[] {
  if ("reader" in change) return [change.reader, change.source];
  if (change.kind === "post.created") return change.sources.map(({ key }) => key);
  return change.kind === "imported" ? change.readers : [];
}

/**
 * Plays changes, in order, to a roster of streams: all those that are up to date, or one that is catching up. Each
 * stream skips what it has had, so after a failure the same changes can be played again. A stream that cannot go on
 * from the log alone is detached, with its position where it has to resume.
 */
export class Dispatcher {
  readonly roster = new Roster();

  constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
    private readonly reposts: Reposts,
    private readonly onDetach?: (stream: Stream) => void,
  ) {}

  /** The view must have reached these changes. */
  async play(changes: readonly LiveChange[]): Promise<void> {
    const detach = this.detach.bind(this);
    let sends = 0;
    for (let start = 0; start < changes.length && !this.roster.empty; start += CHANGES_PER_BATCH) {
      const batch = changes.slice(start, start + CHANGES_PER_BATCH);
      await this.identify(batch);
      const events = await PostEvents.prepare(
        this.log,
        this.roster,
        this.reposts,
        batch.filter(isPostChange),
      );
      for (const change of batch) {
        if (!isPostChange(change)) this.applyRules(change);
        else if (events.affected(change).length > 0) sends += await events.announce(change, detach);
        if (sends < SENDS_PER_TURN) continue;
        sends = 0;
        await setImmediate();
      }
    }
  }

  detach(stream: Stream, position: number): void {
    if (!this.roster.remove(stream)) return;
    stream.position = Math.max(stream.position, position);
    this.onDetach?.(stream);
  }

  /** The log names no names, so while a stream waits for its account's first use, they are looked up. */
  private async identify(changes: readonly LiveChange[]): Promise<void> {
    const { roster } = this;
    if (roster.byName.empty) return;
    const keys = [...new Set(changes.flatMap(accountsIn))];
    const { accounts, erasures } = this.context.store;
    const erased = new Set(
      changes.flatMap((change) => (change.kind === "account.erased" ? change.account : [])),
    );
    for (const { name, account, position } of await erasures.byAccount([...erased])) {
      for (const stream of roster.byName.get(name))
        if (position > stream.rulesAt) roster.identify(stream, account);
    }
    for (const { name, key } of keys.length > 0 ? await accounts.byKey(keys) : []) {
      await this.detachOutlived(name);
      for (const stream of roster.byName.get(name)) roster.identify(stream, key);
    }
  }

  /** An unused name can be erased with no word in the log. Reading its rules again is what ends such a stream. */
  private async detachOutlived(name: string): Promise<void> {
    const tokens = new OutlivedTokens(this.context.store.erasures, this.log);
    for (const stream of [...this.roster.byName.get(name)]) {
      try {
        if (stream.actor) await tokens.check(stream.actor);
      } catch (error) {
        if (isOutage(error)) throw error;
        this.detach(stream, stream.position);
      }
    }
  }

  private applyRules(change: Exclude<LiveChange, PostChange>): void {
    const { roster } = this;
    const each = (reader: AccountKey, apply: (stream: Stream) => void): void => {
      for (const stream of roster.byReader.get(reader)) {
        if (stream.rulesAt >= change.position) continue;
        stream.rulesAt = change.position;
        stream.position = Math.max(stream.position, change.position);
        apply(stream);
      }
    };
    const relate = (reader: AccountKey, relation: number, holds: boolean): void =>
      each(reader, (stream) => roster.relate(stream, relation, holds));
    const reload = (reader: AccountKey): void =>
      each(reader, (stream) => this.detach(stream, change.position));

    switch (change.kind) {
      case "follow.created":
      case "follow.deleted":
        relate(change.reader, change.source, change.kind === "follow.created");
        break;
      case "mute.created":
      case "mute.deleted":
        relate(change.reader, change.source + MUTED, change.kind === "mute.created");
        break;
      case "block.created":
        relate(change.reader, change.source + BLOCKED, true);
        relate(change.source, change.reader + BLOCKED, true);
        break;
      // The other one's block may remain, which only the store knows.
      case "block.deleted":
        reload(change.reader);
        reload(change.source);
        break;
      case "imported":
        for (const reader of change.readers) reload(reader);
        break;
      case "account.erased":
        // Its posts are not named one by one, so those who may be showing them load the timeline again.
        for (const stream of roster.bySource.get(change.account)) {
          if (stream.key === change.account || stream.position >= change.position) continue;
          stream.position = change.position;
          stream.sink.send(frameAt(change.position, "reset", "{}"));
        }
        reload(change.account);
        break;
    }
  }
}
