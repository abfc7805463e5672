import { encodeCursor } from "../../model/cursor.js";
import { FanlineError, isOutage, messageOf } from "../../model/errors.js";
import { backoffMs, pause } from "../../model/retry.js";
import type { LogMark } from "../../ports/store.js";
import { cacheBudgets } from "../../settings/budgets.js";
import type { Context } from "../context.js";
import { OutlivedTokens } from "../erasure/outlived-tokens.js";
import type { LogFollower } from "../log/log-follower.js";
import { NOBODY } from "../rules/viewer.js";
import { type Readers, RULES_ONLY } from "../timeline/readers.js";
import { Dispatcher } from "./dispatcher.js";
import { History, type LiveChange, REPLAYED_CHANGES } from "./history.js";
import { Reposts } from "./reposts.js";
import { frameAt, type Stream } from "./stream.js";

/**
 * Keeps streams up with the log. A stream is either attached, and gets each change together with all the others, or
 * catching up by itself: when it is new, when its sink was full, or when its rules have to be read again. Catching up
 * is the same as resuming, so nothing is ever buffered for a stream.
 */
export class Hub {
  history: History;
  private readonly reposts: Reposts;
  private readonly tokens: OutlivedTokens;
  private readonly attached: Dispatcher;
  /** Every attached stream has had all that comes up to here. */
  private played: number;
  /** Read from the log, but not yet played in full. */
  private unplayed: LiveChange[] | undefined;
  private seenMark: unknown;

  constructor(
    private readonly context: Context,
    private readonly log: LogFollower,
    private readonly readers: Readers,
    private readonly end: (stream: Stream, reason: FanlineError) => void,
  ) {
    this.history = this.historyFrom(log.view.mark);
    this.played = this.history.position;
    this.tokens = new OutlivedTokens(context.store.erasures, log);
    this.reposts = new Reposts(context.store.posts, cacheBudgets(context.settings).liveReposts);
    this.attached = new Dispatcher(context, log, this.reposts, (stream) => void this.catchUp(stream, true));
  }

  /** Plays what the view has gained. Resolves to true if there may be more. */
  async step(): Promise<boolean> {
    const { mark } = this.log.view;
    if (mark === this.seenMark) return false;
    this.unplayed ??= await this.history.extend(mark.position);
    if (!this.unplayed) return this.startOver();
    await this.attached.play(this.unplayed);
    this.unplayed = undefined;
    const moved = this.played < this.history.position;
    this.played = this.history.position;
    if (this.played >= mark.position) this.seenMark = mark;
    return moved;
  }

  cursorOf(stream: Stream): string {
    const shared = this.attached.roster.has(stream) ? this.played : 0;
    return encodeCursor("newer", Math.max(stream.position, shared));
  }

  remove(stream: Stream): void {
    this.attached.roster.remove(stream);
  }

  /** Gives a stream that is not attached its reader's present relations. */
  async loadRules(stream: Stream): Promise<void> {
    await this.history.anchor();
    const reading = await this.readers.read(stream.account, RULES_ONLY, (reading) => reading);
    const key = reading.viewer?.key ?? NOBODY;
    if (stream.key !== NOBODY && stream.key !== key && stream.history === this.history) {
      throw new FanlineError("gone", "The account was erased");
    }
    if (stream.actor) await this.tokens.check(stream.actor);
    stream.key = key;
    stream.relations = reading.state?.sources ?? new Uint32Array(0);
    stream.rulesAt = reading.position;
  }

  /** Goes on until the stream is attached or closed. It waits out outages. */
  async catchUp(stream: Stream, reload: boolean): Promise<void> {
    for (let failures = 0, stale = reload; !stream.closed; stale = true) {
      try {
        if (stale) await stream.sink.drained();
        if (stream.closed) return;
        const history = stale ? this.history : stream.history;
        if (stale) await this.loadRules(stream);
        if (await this.replay(stream, history)) return;
        failures = 0;
      } catch (error) {
        if (!isOutage(error)) return this.end(stream, this.reasonFor(error));
        await pause(backoffMs(failures++));
      }
    }
  }

  /** False if the stream has to drain, and read its rules again, first. */
  private async replay(stream: Stream, history: History): Promise<boolean> {
    if (history !== this.history) return false;
    const behind = stream.rulesAt - stream.position;
    if (stream.history !== history || behind < 0 || behind > REPLAYED_CHANGES) this.reset(stream);
    if (stream.position < history.position) {
      const alone = new Dispatcher(this.context, this.log, this.reposts);
      alone.roster.add(stream);
      while (stream.position < history.position && !stream.closed) {
        const startMs = performance.now();
        const missed = await history.after(stream.position);
        if (missed) await alone.play(missed.changes);
        await stream.sink.spent?.(performance.now() - startMs);
        if (!alone.roster.has(stream) || history !== this.history) return false;
        if (missed) stream.position = Math.max(stream.position, missed.upTo);
        else if (stream.position < stream.rulesAt) this.reset(stream);
        else return false;
      }
    }
    if (!stream.closed) this.attached.roster.add(stream);
    return true;
  }

  private reset(stream: Stream): void {
    stream.history = this.history;
    stream.position = stream.rulesAt;
    if (!stream.closed) stream.sink.send(frameAt(stream.position, "reset", "{}"));
  }

  /** The database was restored, or the log was trimmed past this process. */
  private async startOver(): Promise<true> {
    this.history = this.historyFrom((await this.log.catchUp()).mark);
    this.played = this.history.position;
    for (const stream of this.attached.roster.all()) this.attached.detach(stream, 0);
    return true;
  }

  private historyFrom(mark: LogMark): History {
    const { store, settings } = this.context;
    return new History(store.log, mark, cacheBudgets(settings).liveHistory);
  }

  private reasonFor(error: unknown): FanlineError {
    if (error instanceof FanlineError) return error;
    this.context.logger.error({ error: messageOf(error) }, "a live stream failed");
    return new FanlineError("internal", "The stream failed; the log has the cause", { cause: error });
  }
}
