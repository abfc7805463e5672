// Whether new accounts start private is kept in the database, so that processes with different settings cannot
// disagree. The setting can only turn it on: one server that lacks it must not publish anybody's posts.

import type { Task } from "../../core/commit/committer.js";
import type { Uses } from "../../core/services.js";

export function defaultPrivacyTask(isPrivate: boolean): Task<boolean> {
  return { size: 1, declare() {}, apply: (draft) => draft.setDefaultPrivate(isPrivate) };
}

export async function adoptDefaultPrivacy({
  settings,
  logger,
  log,
  committer,
}: Uses<"settings" | "logger" | "log" | "committer">): Promise<void> {
  if (settings.defaultPrivate === log.view.defaultPrivate) return;
  if (settings.defaultPrivate) await committer.commit(defaultPrivacyTask(true));
  else
    logger.info(
      {},
      "new accounts start private, as the database says; `fanline default-private false` ends that",
    );
}
