import { externalAlias } from "../../../model/alias.js";
import type { AccountKey } from "../../../model/change.js";
import type { ParsedPostRef } from "../../../model/inputs.js";
import type { PostId } from "../../../model/post-id.js";
import { idInRef, isByExternalId } from "../../../model/post-ref.js";
import type { AccountPrincipal } from "../../../model/principal.js";
import { LINK } from "../../../model/relations.js";
import type { Audience, PostRow, StoredPost } from "../../../ports/rows.js";
import { NOBODY } from "../rules/viewer.js";
import { type Relations, type Scene, whyGone, whyHidden } from "../rules/visibility.js";
import type { Draft } from "./draft.js";

/** An account that is writing, with what was read ahead of the commit about the posts that its writes name. */
export interface Caller extends AccountPrincipal {
  /** For each of those posts, the audiences that it has to be in. */
  audiences: Map<PostId, readonly Audience[]>;
  /** The ancestors that hold those audiences. */
  ancestors: Map<string, PostRow | undefined>;
}

export function isBlocked(draft: Draft, actor: AccountKey, target: AccountKey): boolean {
  return draft.holds(actor, target, LINK.block) || draft.holds(actor, target, LINK.blockedBy);
}

/** Shows the rules a draft, as it stands after the writes so far. */
export class DraftScene implements Scene {
  readonly viewer: Relations | undefined;

  constructor(
    private readonly draft: Draft,
    private readonly caller?: Caller,
  ) {
    if (!caller) return;
    const key = draft.findAccount(caller.account)?.key ?? NOBODY;
    this.viewer = {
      key,
      follows: (other) => other === key || (!this.isErased(other) && draft.holds(key, other, LINK.follow)),
      blocks: (other) => !this.isErased(other) && isBlocked(draft, key, other),
    };
  }

  isErased(account: AccountKey): boolean {
    return this.draft.accountAt(account).erased;
  }

  isPublic(account: AccountKey): boolean {
    return !this.draft.accountAt(account).private;
  }

  post(id: string): PostRow | undefined {
    return this.draft.post(BigInt(id)) ?? this.caller?.ancestors.get(id);
  }
}

export function findPost(draft: Draft, ref: ParsedPostRef): StoredPost | undefined {
  if (!isByExternalId(ref)) return draft.post(idInRef(ref));
  const author = draft.findAccount(ref.author);
  return author && draft.postByAlias(author.key, externalAlias(ref.externalId));
}

export function isLive(draft: Draft, row: StoredPost | undefined): row is StoredPost & { json: string } {
  return row !== undefined && !whyGone(new DraftScene(draft), row);
}

/** Whether any read at all can show the post. */
export function isShown(draft: Draft, row: StoredPost | undefined): row is StoredPost & { json: string } {
  return row !== undefined && !whyHidden(new DraftScene(draft), row);
}
