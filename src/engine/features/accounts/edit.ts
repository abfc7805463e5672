import { type AccountRow, STANDING } from "../../../ports/rows.js";
import type { Draft, Recorder } from "../../core/commit/draft.js";
import type { Needs } from "../../core/commit/needs.js";
import { Pair } from "../relations/pair.js";

export function declareAccountEdit(
  needs: Needs,
  name: string,
  edit: { private?: boolean | undefined },
): void {
  if (edit.private) needs.closingAccount(name);
  else needs.account(name);
}

/**
 * Anybody can follow a name before its owner has it. So when an account goes private before its first post, those
 * who came that early have to ask like the rest.
 */
export function putEditedAccount(draft: Draft, row: AccountRow, record?: Recorder): void {
  const closing = row.private && !draft.accountAt(row.key).private;
  draft.putAccount(row);
  if (row.privateSet || row.data !== null) draft.raiseStanding(row.key, STANDING.claimed);
  if (!closing || row.followers === 0) return;
  const marks = draft.earlyFollows
    .inGroup(row.key)
    .flatMap(({ actor, target, kind }) => draft.link(actor, target, kind) ?? []);
  for (const mark of marks.sort((a, b) => a.since - b.since)) {
    draft.links.remove(mark);
    if (row.standing === STANDING.active || draft.accountAt(mark.actor).erased) continue;
    const pair = new Pair(draft, mark.actor, row.key, record);
    pair.end("follow");
    pair.start("request");
  }
}
