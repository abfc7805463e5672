// A group can have a million members, so the store has to leave most of them out. It is told which in terms that this
// file derives from the rules. Whatever it returns is then put to the rules themselves.

import { AVOIDING } from "../../../model/relations.js";
import { type Visibility, visibilityField } from "../../../model/types.js";
import { GUARD, type Sieve } from "../../../ports/notification-store.js";
import { type Hidden, whyOutside } from "../../core/rules/visibility.js";

const [RECIPIENT, ACTOR] = [1, 2];

function whyHiddenFrom(follows: boolean, visibility: Visibility, isPrivate: boolean): Hidden | undefined {
  const viewer = { key: RECIPIENT, follows: () => follows, blocks: () => false };
  return whyOutside({ isPublic: () => !isPrivate }, viewer, { author: ACTOR, feeds: [], visibility });
}

/** A guard is the stored reason why a stranger cannot see a bare repost, or `GUARD.none` if anybody can. */
export function guardOf(visibility: Visibility, isPrivate: boolean): number {
  return GUARD[(whyHiddenFrom(false, visibility, isPrivate) ?? "none") as keyof typeof GUARD];
}

/** The guards that do not stop a recipient who follows the actor. */
const FOR_FOLLOWERS = visibilityField.options.flatMap((visibility) =>
  whyHiddenFrom(true, visibility, true) ? [] : guardOf(visibility, true),
);

/** For a recipient with this many mutes and blocks. */
export function sieveFor(linkCount: number): Sieve {
  return { links: AVOIDING, linkCount, guardsForFollowers: FOR_FOLLOWERS };
}
