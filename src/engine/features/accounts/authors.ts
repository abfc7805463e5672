import type { AccountKey } from "../../../model/change.js";
import type { Utf8 } from "../../../model/utf8.js";
import { profilesIn } from "../../core/caches/account-caches.js";
import type { Include } from "../../core/reads/present.js";
import { accessTo } from "../../core/rules/visibility.js";

export const authorsInclude: Include = {
  onAnswer(reading, posts, facts) {
    const authors = new Set<AccountKey>();
    for (const { author, original } of posts) {
      authors.add(author);
      if (original) authors.add(original.author);
    }
    let fields = "";
    for (const key of authors) {
      const profile = facts.get(profilesIn(reading.view), key);
      const access = profile && accessTo(reading, key, profile.private);
      if (profile && access && access !== "hidden")
        fields += fields ? `,${profile[access]}` : profile[access];
    }
    return `"authors":{${fields}}` as Utf8;
  },
};
