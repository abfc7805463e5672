import type { AccountKey } from "../../model/change.js";
import { LINK } from "../../model/relations.js";
import type { Post } from "../../model/types.js";
import type { StoredPost } from "../../ports/rows.js";
import type { Remains } from "../../ports/store.js";
import type { Draft } from "./draft.js";
import { countFollow } from "./links.js";
import type { Operation } from "./needs.js";
import { bury } from "./posts.js";
import { tallyReaction } from "./reactions.js";

/** Another's post stays, without the erased account among its feeds. */
function uncarry(draft: Draft, row: StoredPost, account: AccountKey): void {
  const feeds = row.feeds.filter((feed) => feed !== account);
  const post = JSON.parse(row.json as string) as Post;
  const living = new Set([row.author, ...feeds].map((key) => draft.accountAt(key).name));
  const names = post.feeds?.filter((name) => living.has(name));
  draft.count(account, "posts", -1);
  draft.putPost({
    ...row,
    feeds,
    json: JSON.stringify({ ...post, feeds: names?.length ? names : undefined }),
  });
}

/** Removes one batch of an erased account's remains. They were listed before the lock, so each is looked at again. */
export function purgeOperation(account: AccountKey, { links, posts, reactions }: Remains): Operation<void> {
  return {
    size: links.length + posts.length + reactions.length,
    declare(needs) {
      for (const { actor, target } of links) needs.pair(actor, target);
      for (const id of posts) needs.post(String(id));
      for (const { post, kind } of reactions) needs.reaction(account, String(post), kind);
    },
    apply(draft) {
      const readers = new Set<AccountKey>();
      for (const { actor, target, kind } of links) {
        const row = draft.link(actor, target, kind);
        if (!row) continue;
        draft.links.remove(row);
        if (row.since > 0) readers.add(actor);
        if (row.since > 0 && kind === LINK.follow) countFollow(draft, actor, target, -1);
      }

      const touched = new Set<string>();
      for (const id of posts) {
        const row = draft.post(id) as StoredPost;
        touched.add(String(id)).add(row.thread?.parent.id ?? String(id));
        if (row.author === account)
          draft.putPost({ ...(row.json ? bury(draft, row) : row), alias: null, type: null });
        else if (row.json && row.feeds.includes(account)) uncarry(draft, row, account);
      }
      for (const { post, kind } of reactions) {
        const row = draft.reaction(account, post, kind);
        if (!row) continue;
        draft.reactions.remove(row);
        touched.add(String(post));
        if (row.since > 0) tallyReaction(draft, post, kind, -1);
      }
      draft.log({ kind: "purged", posts: [...touched], readers: [...readers] });
    },
  };
}
