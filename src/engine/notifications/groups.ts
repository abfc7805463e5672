import { NAMED_ACTORS } from "../../model/notifications.js";
import type { PostId } from "../../model/post-id.js";
import {
  type GroupQuery,
  type GroupRow,
  isSeen,
  type Member,
  type SeenMarks,
} from "../../ports/notification-store.js";
import type { Context } from "../context.js";
import { withField } from "../page-json.js";
import { ANY_POST, admit, POSTS_PER_BATCH, type Shown } from "../rules/admit.js";
import { Facts } from "../rules/facts.js";
import { NO_EXTRAS, postJson } from "../rules/present.js";
import type { Reading } from "../rules/reading.js";
import type { Viewer } from "../rules/viewer.js";

/** A group under its recipient's rules. It shows if it has any members. */
export interface Group extends GroupRow {
  seen: boolean;
  shown: Shown | undefined;
}

/** One recipient's groups, for one read. The list, the badge and webhooks all come through here. */
export class Groups {
  private constructor(
    private readonly context: Context,
    private readonly reading: Reading,
    private readonly viewer: Viewer,
    /** Every notification up to here is recorded, and within the read. */
    readonly position: number,
    readonly marks: SeenMarks,
  ) {}

  static async open(context: Context, reading: Reading): Promise<Groups> {
    const viewer = reading.viewer as Viewer;
    const { position, seen } = await context.store.notifications.standing(viewer.key);
    return new Groups(context, reading, viewer, Math.min(position, reading.position), seen);
  }

  /** Those that do not show come too, so that the caller knows how far it has got. Counting needs no posts kept. */
  async load(query: GroupQuery, keepPosts = true): Promise<Group[]> {
    const rows = await this.context.store.notifications.groups(
      this.viewer.key,
      this.viewer.avoidedCount,
      query,
    );
    const ids = new Set<PostId | null>();
    for (const { post, members } of rows) {
      ids.add(post);
      for (const { via } of members) ids.add(via);
    }
    ids.delete(null);
    const wanted = [...ids] as PostId[];
    const posts = new Map<PostId, Shown | undefined>();
    for (let at = 0; at < wanted.length; at += POSTS_PER_BATCH) {
      for (const post of await admit(this.reading, wanted.slice(at, at + POSTS_PER_BATCH), ANY_POST))
        posts.set(post.id, keepPosts ? post : undefined);
    }
    const shows = (id: PostId | null): boolean => id === null || posts.has(id);
    // In place: a spread would give each of a badge's thousand groups a shape of its own.
    return rows.map((row) =>
      Object.assign(row, {
        members: shows(row.post) ? row.members.filter(({ via }) => shows(via)) : [],
        seen: isSeen(row, this.marks),
        shown: posts.get(row.post as PostId),
      }),
    );
  }

  /** Whether one member counts, be it among the latest or not. */
  async counts({ actor, via }: Member): Promise<boolean> {
    if (this.viewer.mutes(actor) || this.viewer.blocks(actor) || this.reading.view.erased.has(actor))
      return false;
    return via === null || (await admit(this.reading, [via], ANY_POST)).length > 0;
  }

  /** Serializes groups that show. */
  async present(groups: readonly Group[]): Promise<string[]> {
    return Facts.gather((facts) => groups.map((group) => this.jsonOf(group, facts)));
  }

  private jsonOf({ id, type, kind, members, others, seen, read, shown }: Group, facts: Facts): string {
    const { reading } = this;
    const actors = members
      .slice(0, NAMED_ACTORS)
      .map(({ actor }) => facts.get(reading.view.rows.profiles, actor)?.idJson);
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
    return shown ? withField(json, `"post":${postJson(reading, shown, NO_EXTRAS, facts)}`) : json;
  }
}
