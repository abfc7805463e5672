import type { AccountKey, Position } from "../../../model/change.js";
import type { PostId } from "../../../model/post-id.js";
import {
  causeOf,
  type MemberKey,
  type NewMember,
  type NotificationStore,
  type NotificationTransaction,
} from "../../../ports/notification-store.js";
import type { Effect } from "./effects.js";
import { addMembers } from "./grouping.js";
import { guardOf } from "./guards.js";
import { canRepeat } from "./topics.js";

/** Removals are done first, so whatever a later effect undoes is never added. */
async function apply(
  transaction: NotificationTransaction,
  effects: Effect[],
  webhooks: boolean,
): Promise<void> {
  const added: NewMember[] = [];
  const removed = new Map<string, MemberKey>();
  const deletedPosts = new Set<PostId>();
  const privacy = new Set<AccountKey>();
  for (const effect of effects.toReversed()) {
    if ("remove" in effect) removed.set(causeOf(effect.remove), effect.remove);
    else if ("removeVia" in effect) deletedPosts.add(effect.removeVia);
    else if ("privacy" in effect) privacy.add(effect.privacy);
    else if (
      "add" in effect &&
      !removed.has(causeOf(effect.add)) &&
      !deletedPosts.has(effect.add.via as PostId)
    )
      added.push(effect.add);
  }
  const undone = await transaction.remove([...removed.values()], [...deletedPosts]);
  await transaction.remember(
    undone.filter(({ topic }) => canRepeat(topic)),
    effects.at(-1)?.timeMs ?? 0,
  );
  const changed = await transaction.accounts([...privacy]);
  for (const isPrivate of [true, false]) {
    const actors = changed.flatMap((row) => (row.private === isPrivate ? row.key : []));
    await transaction.reguard(actors, guardOf("public", !isPrivate), guardOf("public", isPrivate));
  }
  await addMembers(transaction, added.reverse(), webhooks);
}

/** Applies the effects that are past the lease's position, and moves that on. False if another holder has the lease. */
export function record(
  store: NotificationStore,
  holder: string,
  effects: readonly Effect[],
  upTo: Position,
  webhooks: boolean,
): Promise<boolean> {
  return store.transaction(async (transaction) => {
    const { lease } = transaction;
    if (lease?.holder !== holder) return false;
    if (upTo <= lease.position) return true;
    await apply(
      transaction,
      effects.filter(({ position }) => position > lease.position),
      webhooks,
    );
    await transaction.advance(upTo);
    return true;
  });
}
