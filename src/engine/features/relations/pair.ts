import type { AccountKey } from "../../../model/change.js";
import { FanlineError } from "../../../model/errors.js";
import { LINK } from "../../../model/relations.js";
import { type LinkRow, STANDING } from "../../../ports/rows.js";
import type { Draft, Recorder } from "../../core/commit/draft.js";
import { isBlocked } from "../../core/commit/draft-scene.js";

export type Relation = "follow" | "request" | "mute" | "block";

const CREATED = {
  follow: "follow.created",
  request: "request.created",
  mute: "mute.created",
  block: "block.created",
} as const;

/** The relations from one account to another. Each method gives whether it changed anything. */
export class Pair {
  constructor(
    private readonly draft: Draft,
    readonly reader: AccountKey,
    readonly source: AccountKey,
    private readonly record: Recorder = (change) => draft.log(change),
  ) {}

  static of(draft: Draft, actor: string, target: string, record?: Recorder): Pair {
    return new Pair(draft, draft.account(actor).key, draft.account(target).key, record);
  }

  get blocked(): boolean {
    return isBlocked(this.draft, this.reader, this.source);
  }

  has(relation: Relation): boolean {
    return this.draft.holds(this.reader, this.source, LINK[relation]);
  }

  /** Whether it holds now, or was undone. */
  knows(relation: Relation): boolean {
    return this.draft.link(this.reader, this.source, LINK[relation]) !== undefined;
  }

  start(relation: Relation, approved?: true): boolean {
    const { draft, reader, source } = this;
    if (reader === source || this.has(relation)) return false;
    if (relation === "block") {
      for (const pair of [this, new Pair(draft, source, reader, this.record)]) {
        for (const ended of ["follow", "request"] as const) if (pair.has(ended)) pair.end(ended);
      }
    }
    if (relation === "follow" && this.has("request")) this.end("request");
    const since = this.record(
      approved
        ? { kind: CREATED.follow, reader, source, approved }
        : { kind: CREATED[relation], reader, source },
    );
    draft.links.put({ actor: reader, target: source, kind: LINK[relation], since });
    if (relation === "block") draft.links.put({ actor: source, target: reader, kind: LINK.blockedBy, since });
    if (relation === "follow") countFollow(draft, reader, source, 1);
    if (relation === "follow") draft.raiseStanding(reader, STANDING.claimed);
    return true;
  }

  /** Stored even if there was nothing to end, so that an import that is still running cannot bring the link back. */
  end(relation: Relation): boolean {
    const { draft, reader, source } = this;
    const had = this.has(relation);
    if (reader === source || (!had && this.knows(relation))) return false;
    draft.links.put({ actor: reader, target: source, kind: LINK[relation], since: 0 });
    if (!had) return false;
    this.record({ kind: `${relation}.deleted`, reader, source });
    if (relation === "block")
      draft.links.remove({ actor: source, target: reader, kind: LINK.blockedBy, since: 0 });
    if (relation === "follow") countFollow(draft, reader, source, -1);
    if (relation === "follow") this.vouch();
    return true;
  }

  follow(ask: boolean): { changed: boolean; pending?: boolean } {
    if (this.blocked) throw new FanlineError("forbidden", "One of these accounts has blocked the other");
    const { private: isPrivate, standing } = this.draft.accountAt(this.source);
    if (!ask) this.vouch();
    if (this.reader === this.source || this.has("follow")) return { changed: false };
    if (ask && isPrivate) return { changed: this.start("request"), pending: true };
    this.start("follow");
    if (ask && standing === STANDING.unclaimed) this.markEarly();
    return { changed: true };
  }

  /** See `LINK.earlyFollow`. */
  markEarly(): boolean {
    const { draft, reader, source } = this;
    if (draft.link(reader, source, LINK.earlyFollow)) return false;
    const follow = draft.link(reader, source, LINK.follow) as LinkRow;
    const mark = { ...follow, kind: LINK.earlyFollow };
    draft.links.put(mark);
    draft.earlyFollows.put(mark);
    return true;
  }

  /** Removes the note that nobody approved this follow, now that it has been approved or has ended. */
  private vouch(): void {
    const mark = this.draft.link(this.reader, this.source, LINK.earlyFollow);
    if (mark) this.draft.links.remove(mark);
  }

  /** Also withdraws, or rejects, a request. */
  unfollow(): boolean {
    const withdrawn = this.has("request") && this.end("request");
    return this.end("follow") || withdrawn;
  }

  approve(): boolean {
    if (this.has("request")) return this.start("follow", true);
    this.vouch();
    if (this.has("follow")) return false;
    throw new FanlineError("not_found", "That account has not asked to follow this one");
  }
}

export function countFollow(draft: Draft, follower: AccountKey, followee: AccountKey, step: 1 | -1): void {
  draft.count(follower, "following", step);
  draft.count(followee, "followers", step);
}
