import { toUtf8, type Utf8 } from "../../../model/utf8.js";
import type { Include } from "../../core/reads/present.js";
import { VISITOR_KEY } from "../../core/rules/viewer.js";
import { olderReactionsIn, reactionKey, recentReactionsIn, talliesIn } from "./caches.js";
import { tallyShown } from "./reaction-words.js";

export const reactionsInclude: Include = {
  onPost(reading, { id, author }, facts) {
    const { viewer, view } = reading;
    const tally = facts.get(talliesIn(view), id);
    if (!viewer || !tally) return tally?.json ?? toUtf8("");
    const counts = tallyShown(reading, viewer, author, tally, facts);
    if (viewer.key === VISITOR_KEY) return counts;
    const recent = tally.reactions.length > 0 ? facts.get(recentReactionsIn(view), viewer.key) : undefined;
    const own =
      recent && id < recent.floor
        ? facts.get(olderReactionsIn(view), reactionKey(viewer.key, id))
        : recent?.byPost.get(id);
    return `${counts},"viewerReactions":${own ? toUtf8(JSON.stringify(own.map(({ kind }) => kind).sort())) : "[]"}` as Utf8;
  },
};
