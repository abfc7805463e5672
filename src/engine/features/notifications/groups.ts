import type { Position } from "../../../model/change.js";
import { NAMED_ACTORS } from "../../../model/notifications.js";
import type { PostId } from "../../../model/post-id.js";
import { withField } from "../../../model/utf8.js";
import {
  type GroupQuery,
  type GroupRow,
  isSeen,
  type Member,
  type NotificationStore,
  type RecipientState,
  type SeenMarks,
} from "../../../ports/notification-store.js";
import { profilesIn } from "../../core/caches/account-caches.js";
import { ANY_POST, admit, type Membership, type Shown } from "../../core/reads/admit.js";
import type { Facts } from "../../core/reads/facts.js";
import { postJson } from "../../core/reads/present.js";
import type { Reading } from "../../core/reads/reading.js";
import type { Viewer } from "../../core/rules/viewer.js";
import { heeds, isMuted } from "../../core/rules/visibility.js";
import { sieveFor } from "./guards.js";

/** A group under its recipient's rules. It shows if it has any members. */
export interface Group extends GroupRow {
  seen: boolean;
  shown: Shown | undefined;
}

/** One recipient's groups, for one read. The list, the badge and webhooks all come through here. */
export class Groups {
  readonly viewer: Viewer;
  /** Every notification up to here is recorded, and within the read. */
  readonly position: Position;
  readonly marks: SeenMarks;
  readonly version: number;

  private constructor(
    private readonly store: NotificationStore,
    readonly reading: Reading,
    { position, seen, version }: RecipientState,
  ) {
    this.viewer = reading.viewer as Viewer;
    this.position = Math.min(position, reading.position);
    this.marks = seen;
    this.version = version;
  }

  static async open(store: NotificationStore, reading: Reading): Promise<Groups> {
    return new Groups(store, reading, await store.standing((reading.viewer as Viewer).key));
  }

  /** Those of these posts that a notification may tell of. */
  async posts(ids: readonly PostId[]): Promise<Map<PostId, Shown>> {
    const { reading, viewer } = this;
    // No mute hides the reader's own post. A bare repost only points at that, so it is muted with its actor alone.
    const heeded: Membership = (post, scene) =>
      post.author === viewer.key || post.thread?.parent.as === "repost" || !isMuted(scene, viewer, post);
    const posts = new Map<PostId, Shown>();
    for (const post of await admit(reading, ids, viewer.avoidedCount > 0 ? heeded : ANY_POST))
      posts.set(post.id, post);
    return posts;
  }

  /** Also returns the hidden groups, with no members, so that the caller knows how far it has scanned. */
  async load(query: GroupQuery): Promise<Group[]> {
    const { key, avoidedCount } = this.viewer;
    const rows = await this.store.groups(key, sieveFor(avoidedCount), query);
    const ids = new Set<PostId | null>();
    for (const { post, members } of rows) {
      ids.add(post);
      for (const { via } of members) ids.add(via);
    }
    ids.delete(null);
    const posts = await this.posts([...ids] as PostId[]);
    const shows = (id: PostId | null): boolean => id === null || posts.has(id);
    return rows.map((row) => {
      const members = shows(row.post)
        ? row.members.filter(({ actor, via }) => heeds(this.reading, this.viewer, actor) && shows(via))
        : [];
      const seen = isSeen(row, members[0]?.position ?? 0, this.marks);
      // In place: a spread would give each group a shape of its own.
      return Object.assign(row, { members, seen, shown: posts.get(row.post as PostId) });
    });
  }

  /** Whether one member counts, be it among the latest or not. */
  async counts({ actor, via }: Member): Promise<boolean> {
    if (!heeds(this.reading, this.viewer, actor)) return false;
    return via === null || (await this.posts([via])).size > 0;
  }

  /** For a group that shows. */
  jsonOf({ id, type, kind, members, others, seen, read, shown }: Group, facts: Facts): string {
    const { reading } = this;
    const actors = members
      .slice(0, NAMED_ACTORS)
      .map(({ actor }) => facts.get(profilesIn(reading.view), actor)?.idJson);
    const updatedAt = new Date((members[0] as Member).timeMs);
    const fields = {
      id: String(id),
      type,
      kind: kind ?? undefined,
      count: members.length + others,
      updatedAt,
      seen,
      read,
    };
    const json = withField(JSON.stringify(fields), `"actors":[${actors.filter(Boolean)}]`);
    return shown ? withField(json, `"post":${postJson(reading, shown, facts)}`) : json;
  }
}
