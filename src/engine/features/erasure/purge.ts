import type { AccountKey } from "../../../model/change.js";
import { LINK } from "../../../model/relations.js";
import type { Post } from "../../../model/types.js";
import { carriersOf, type ErasureRow, type StoredPost } from "../../../ports/rows.js";
import type { Remains } from "../../../ports/store.js";
import type { Task } from "../../core/commit/committer.js";
import type { Draft } from "../../core/commit/draft.js";
import { bury } from "../posts/rows.js";
import { tallyReaction } from "../reactions/rows.js";
import { countFollow } from "../relations/pair.js";

/** Another's post stays, without the erased account among its feeds or those it notified. */
function unname(draft: Draft, row: StoredPost, { account, name }: ErasureRow): void {
  const post = JSON.parse(row.json as string) as Post;
  for (const field of ["feeds", "notify"] as const) {
    const others = post[field]?.filter((other) => other !== name);
    post[field] = others?.length ? others : undefined;
  }
  if (row.feeds.includes(account)) draft.count(account, "posts", -1);
  draft.putPost({ ...row, feeds: row.feeds.filter((feed) => feed !== account), json: JSON.stringify(post) });
}

/** Removes one batch of an erased account's remains. They were listed before the lock, so each is looked at again. */
export function purgeTask(erasure: ErasureRow, remains: Remains): Task<void> {
  const { account } = erasure;
  const { links, reactions } = remains;
  const posts = [...new Set([...remains.posts, ...remains.mentions])];
  return {
    size: links.length + posts.length + reactions.length,
    declare(needs) {
      for (const { actor, target } of links) needs.pair(actor, target);
      for (const id of posts) needs.burial(String(id));
      for (const { post, kind } of reactions) needs.reaction(account, String(post), kind);
    },
    apply(draft) {
      const readers = new Set<AccountKey>();
      const followers: AccountKey[] = [];
      for (const { actor, target, kind } of links) {
        const row = draft.link(actor, target, kind);
        if (!row) continue;
        draft.links.remove(row);
        if (row.since > 0) readers.add(actor);
        if (row.since === 0 || kind !== LINK.follow) continue;
        countFollow(draft, actor, target, -1);
        if (target === account) followers.push(actor);
      }

      const touched = new Set<string>();
      const buried: [string, AccountKey[]][] = [];
      for (const id of posts) {
        const row = draft.post(id) as StoredPost;
        touched.add(String(id)).add(row.thread?.parent.id ?? String(id));
        if (row.author === account && row.json) buried.push([String(id), carriersOf(row).slice(1)]);
        if (row.author === account)
          draft.putPost({ ...(row.json ? bury(draft, row) : row), alias: null, type: null });
        else if (row.json) unname(draft, row, erasure);
      }
      for (const { post, kind } of reactions) {
        const row = draft.reaction(account, post, kind);
        if (!row) continue;
        draft.reactions.remove(row);
        touched.add(String(post));
        if (row.since > 0) tallyReaction(draft, row, -1);
      }
      draft.log({ kind: "purged", posts: [...touched], readers: [...readers], buried, followers });
    },
  };
}
