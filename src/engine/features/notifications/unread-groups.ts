import type { AccountKey, Position } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import type { GroupQuery, GroupRow, NotificationStore } from "../../../ports/notification-store.js";
import { cachedRows } from "../../core/caches/row-cache.js";
import { sieveFor } from "./guards.js";

const OVERHEAD_BYTES = 900;
const NO_POST = -1n;

export type UnreadQuery = Pick<GroupQuery, "by" | "after" | "upTo" | "limit">;

/** A member that may make its group count towards a badge, if the rules let its posts show. */
export interface UnreadMember {
  /** The group's. */
  id: number;
  seenTo: Position;
  post: PostId | null;
  /** The member's. */
  position: Position;
  via: PostId | null;
}

/**
 * Some of one recipient's unread groups, as much of them as a badge needs, at 48 bytes a candidate. The mutes
 * and blocks of actors have been applied to it, and no rule about posts has.
 */
export class UnreadGroups {
  /** How many groups it was made from, and where the next ones begin. */
  readonly scanned: number;
  readonly below: number;
  private readonly actors: Float64Array;
  private readonly numbers: Float64Array;
  private readonly posts: BigInt64Array;

  constructor(rows: readonly GroupRow[], by: GroupQuery["by"]) {
    this.scanned = rows.length;
    this.below = rows.at(-1)?.[by] ?? 0;
    const [actors, numbers, posts]: [number[], number[], PostId[]] = [[], [], []];
    for (const { id, seenTo, post, members } of rows) {
      for (const { actor, position, via } of members) {
        actors.push(actor);
        numbers.push(id, seenTo, position);
        posts.push(post ?? NO_POST, via === null || via === post ? NO_POST : via);
        // This member has no post that could be hidden, so it shows if its group does. Older ones are not needed.
        if (via === null) break;
      }
    }
    this.actors = Float64Array.from(actors);
    this.numbers = Float64Array.from(numbers);
    this.posts = BigInt64Array.from(posts);
  }

  get bytes(): number {
    return OVERHEAD_BYTES + this.actors.byteLength + this.numbers.byteLength + this.posts.byteLength;
  }

  hasAnyOf(accounts: ReadonlySet<AccountKey>): boolean {
    return accounts.size > 0 && this.actors.some((actor) => accounts.has(actor));
  }

  /** Those of one group come together, the latest first. */
  candidates(): UnreadMember[] {
    const { numbers, posts } = this;
    const candidates: UnreadMember[] = [];
    for (let at = 0; at < this.actors.length; at++) {
      const [post, via] = [posts[2 * at] as PostId, posts[2 * at + 1] as PostId];
      candidates.push({
        id: numbers[3 * at] as number,
        seenTo: numbers[3 * at + 1] as number,
        post: post === NO_POST ? null : post,
        position: numbers[3 * at + 2] as number,
        via: via === NO_POST ? null : via,
      });
    }
    return candidates;
  }
}

/** All that cached groups depend on, except erasures. A change makes a new key, so nothing has to be invalidated. */
export type UnreadKey = [
  recipient: AccountKey,
  avoided: number,
  query: UnreadQuery,
  version: number,
  relationsChangedAt: number,
];

export const unreadKey = (...key: UnreadKey): string => JSON.stringify(key);

async function load(store: NotificationStore, key: string): Promise<[string, UnreadGroups]> {
  const [recipient, avoided, query] = JSON.parse(key) as UnreadKey;
  const rows = await store.groups(recipient, sieveFor(avoided), {
    ...query,
    order: "latest",
    forBadge: true,
  });
  return [key, new UnreadGroups(rows, query.by)];
}

export const unreadGroupsIn = cachedRows<string, UnreadGroups>(
  "unreadGroups",
  ({ bytes }) => bytes,
  (keys, { notificationStore }) => Promise.all(keys.map((key) => load(notificationStore, key))),
);
