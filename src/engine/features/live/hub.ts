import { FanlineError, isOutage, messageOf } from "../../../model/errors.js";
import { backoffMs, pause } from "../../../model/retry.js";
import type { LogMark } from "../../../ports/rows.js";
import { cacheBudgets } from "../../../settings/budgets.js";
import { OutlivedTokens } from "../../core/outlived-tokens.js";
import { NOBODY } from "../../core/rules/viewer.js";
import type { Uses } from "../../core/services.js";
import type { LiveChange } from "./changes.js";
import { Dispatcher } from "./dispatcher.js";
import { History, REPLAYED_CHANGES } from "./history.js";
import { briskPace, type Pace, ReplayPace, Turns } from "./pace.js";
import { Reposts } from "./reposts.js";
import { LoneRoster, SharedRoster } from "./roster.js";
import { cursorAt, frameAt, type Stream, through } from "./stream.js";

/** What holds for one history of the database, and is replaced with it. */
interface Shared {
  history: History;
  reposts: Reposts;
  attached: Dispatcher<SharedRoster>;
}

/**
 * Keeps streams up with the log. A stream is either attached, and gets each change together with all the others, or
 * catching up by itself, in turns: when it is new, when its sink was full, when its rules have to be read again, or
 * when it would hold up the others. Catching up is the same as resuming, so nothing is ever buffered for a stream.
 */
export class Hub {
  private readonly tokens: OutlivedTokens;
  private readonly turns = new Turns();
  private shared: Shared;
  /** Every attached stream has had all that comes up to here. */
  private played: number;
  /** Read from the log, but not yet played in full. */
  private unplayed: LiveChange[] | undefined;
  private seenMark: unknown;

  constructor(
    private readonly services: Uses<"store" | "settings" | "logger" | "log" | "readings">,
    private readonly end: (stream: Stream, reason: FanlineError) => void,
  ) {
    this.shared = this.sharedFrom(services.log.view.mark);
    this.played = this.history.position;
    this.tokens = new OutlivedTokens(services.store.erasures, services.log);
  }

  get history(): History {
    return this.shared.history;
  }

  /** Plays what the view has gained. Resolves to true if there may be more. */
  async step(): Promise<boolean> {
    const { mark } = this.services.log.view;
    if (mark === this.seenMark) return false;
    this.unplayed ??= await this.history.extend(mark.position);
    if (!this.unplayed) return this.startOver();
    this.shared.attached.roster.renewAllowances();
    await this.shared.attached.play(this.unplayed, briskPace());
    this.unplayed = undefined;
    const moved = this.played < this.history.position;
    this.played = this.history.position;
    if (this.played >= mark.position) this.seenMark = mark;
    return moved;
  }

  cursorOf(stream: Stream): string {
    if (stream.roster === this.shared.attached.roster) stream.advance(through(this.played));
    return cursorAt(stream);
  }

  /** Gives a stream that is not attached its reader's present relations. */
  async loadRules(stream: Stream): Promise<void> {
    await this.history.anchor();
    const reading = await this.services.readings.run(stream.reader, (reading) => reading);
    const key = reading.viewer?.key ?? NOBODY;
    const { unused } = stream;
    // An unused name has no key that could change, so an erasure shows only as a new time of last erasure.
    const [erasedMs] =
      unused || key === NOBODY ? await this.services.store.erasures.timesOf([stream.account]) : [];
    const erased = unused ? erasedMs !== unused.erasedMs : stream.key !== NOBODY && stream.key !== key;
    const gone = erased && stream.history === this.history;
    // Erasing an unused name again only revokes its tokens, so those streams end as unauthorized, not as gone.
    if (stream.token && (!gone || unused?.erasedMs !== undefined)) await this.tokens.check(stream.token);
    if (gone) throw new FanlineError("gone", "The account was erased");
    stream.key = key;
    stream.unused = key === NOBODY ? { erasedMs } : undefined;
    stream.relations = reading.viewer?.relations ?? new Uint32Array(0);
    stream.rulesAt = reading.position;
  }

  /** Goes on until the stream is attached or closed. It waits out outages. */
  async catchUp(stream: Stream, reload: boolean): Promise<void> {
    const pace = new ReplayPace(this.turns, stream.account, stream.sink);
    for (let failures = 0, stale = reload; !stream.closed; stale = true) {
      try {
        if (stale) await stream.sink.drained();
        if (await this.attempt(stream, stale, pace).finally(() => pace.rest())) return;
        failures = 0;
      } catch (error) {
        if (!isOutage(error)) return this.end(stream, this.reasonFor(error));
        await pause(backoffMs(failures++));
      }
    }
  }

  /** False if the stream has to drain, and read its rules again, first. */
  private async attempt(stream: Stream, stale: boolean, pace: Pace): Promise<boolean> {
    if (stale) await pace.breathe();
    if (stream.closed) return true;
    const history = stale ? this.history : stream.history;
    if (stale) await this.loadRules(stream);
    if (history !== this.history || stream.closed) return false;
    const behind = stream.rulesAt - stream.position;
    if (stream.history !== history || behind < 0 || behind > REPLAYED_CHANGES) this.reset(stream);
    // An account that had not been used by then has missed nothing.
    if (stream.unused) stream.advance(through(stream.rulesAt));
    if (stream.position < history.position) {
      const alone = new Dispatcher(
        this.services.store,
        this.services.log,
        this.shared.reposts,
        new LoneRoster(stream),
      );
      while (stream.position < history.position) {
        await pace.breathe();
        if (alone.roster.empty || history !== this.history) return false;
        const missed = await history.after(stream.position);
        if (missed) await alone.play(missed.changes, pace);
        if (alone.roster.empty || history !== this.history) return false;
        if (missed) stream.advance(through(missed.upTo));
        else if (stream.position < stream.rulesAt) this.reset(stream);
        else return false;
      }
    }
    if (!stream.closed) this.shared.attached.roster.add(stream);
    return true;
  }

  private reset(stream: Stream): void {
    stream.history = this.history;
    stream.jump(through(stream.rulesAt));
    stream.resetAt = stream.rulesAt;
    if (!stream.closed) stream.sink.send(frameAt(stream, "reset", "{}"));
  }

  /** The database was restored, or the log was trimmed past this process. */
  private async startOver(): Promise<true> {
    const { roster } = this.shared.attached;
    this.shared = this.sharedFrom((await this.services.log.catchUp()).mark);
    this.played = this.history.position;
    for (const stream of roster.all()) roster.detach(stream, 0);
    return true;
  }

  private sharedFrom(mark: LogMark): Shared {
    const { store, settings, log } = this.services;
    const budgets = cacheBudgets(settings);
    const reposts = new Reposts(store.posts, log, budgets.liveReposts);
    const roster = new SharedRoster((stream) => void this.catchUp(stream, true));
    return {
      history: new History(store.log, mark, budgets.liveHistory),
      reposts,
      attached: new Dispatcher(store, log, reposts, roster),
    };
  }

  private reasonFor(error: unknown): FanlineError {
    if (error instanceof FanlineError) return error;
    this.services.logger.error({ error: messageOf(error) }, "a live stream failed");
    return new FanlineError("internal", "The stream failed; the log has the cause", { cause: error });
  }
}
