import { z } from "zod";
import { nameField } from "../../../model/fields.js";
import {
  byAccountSchema,
  followOptionsSchema,
  followSchema,
  viewerOptionsSchema,
} from "../../../model/inputs.js";
import { APPLICATION } from "../../../model/principal.js";
import { LINK } from "../../../model/relations.js";
import { followStateSchema } from "../../../model/types.js";
import { isAccount, readerOf } from "../../core/access.js";
import type { Caller } from "../../core/commit/draft-scene.js";
import type { Needs } from "../../core/commit/needs.js";
import { requireSelf } from "../../core/commit/permissions.js";
import { defineWrite } from "../../core/commit/write.js";
import { defineOperation } from "../../core/operation.js";
import { accountNotFound, accountsByName } from "../../core/reads/accounts.js";
import { accessTo } from "../../core/rules/visibility.js";
import type { Uses } from "../../core/services.js";
import { Pair } from "./pair.js";

const FOLLOWING = "/v1/accounts/{id:follower}/following/{target:followee}";
const FOLLOWER = "/v1/accounts/{id:account}/followers/{follower}";

type Follow = z.output<typeof followSchema>;

const byFollower = {
  tag: "Follows",
  needs: (needs: Needs, { follower, followee }: Follow) => needs.pair(follower, followee),
  authorize: (caller: Caller, { follower }: Follow) => requireSelf(caller, follower),
};

/** `pending` is true if the follow awaits a private account's approval. */
export const follow = defineWrite({
  ...byFollower,
  summary: "Follow an account",
  route: `PUT ${FOLLOWING}`,
  args: ["follower", "followee", "...options"],
  input: followSchema.extend(followOptionsSchema.shape),
  output: z.object({ pending: z.boolean() }),
  statuses: { 204: "It follows, now or from before", 202: "The account is private, and has yet to approve" },
  statusOf: (answer) => ("pending" in answer && answer.pending ? 202 : 204),
  noContent: { pending: false },
  apply: (draft, { follower, followee, ask }, caller) =>
    Pair.of(draft, follower, followee).follow(Boolean(caller || ask)),
  answer: ({ pending = false }) => ({ pending }),
});

/** Also withdraws a request. */
export const unfollow = defineWrite({
  ...byFollower,
  summary: "Stop following an account, or withdraw a request",
  route: `DELETE ${FOLLOWING}`,
  args: ["follower", "followee"],
  input: followSchema,
  undoes: ({ follower, followee }) => [follower, followee],
  apply: (draft, { follower, followee }) => Pair.of(draft, follower, followee).unfollow(),
});

const followerSchema = byAccountSchema.extend({ follower: nameField });

const byFollowee = {
  tag: "Follows",
  args: ["account", "follower"],
  input: followerSchema,
  needs: (needs: Needs, { account, follower }: z.output<typeof followerSchema>) =>
    needs.pair(follower, account),
  authorize: (caller: Caller, { account }: { account: string }) => requireSelf(caller, account),
} as const;

export const approve = defineWrite({
  ...byFollowee,
  summary: "Approve a request to follow",
  route: `PUT ${FOLLOWER}`,
  apply: (draft, { account, follower }) => Pair.of(draft, follower, account).approve(),
});

/** Also rejects a request. */
export const removeFollower = defineWrite({
  ...byFollowee,
  summary: "Reject a request, or remove a follower",
  route: `DELETE ${FOLLOWER}`,
  undoes: ({ account, follower }) => [account, follower],
  apply: (draft, { account, follower }) => Pair.of(draft, follower, account).unfollow(),
});

/** Whether one account follows another, and whether a request is waiting. */
export const getFollow = defineOperation({
  kind: "read",
  access: "reader",
  summary: "Whether one account follows another",
  tag: "Follows",
  route: `GET ${FOLLOWING}`,
  operationId: "isFollowing",
  args: ["follower", "followee", "...options"],
  input: viewerOptionsSchema.extend(followSchema.shape),
  output: followStateSchema,
  run({ store, readings }: Uses<"store" | "readings">, principal, input) {
    const asker = readerOf(principal, input, APPLICATION);
    const party =
      asker.kind === "application" || isAccount(asker, input.follower) || isAccount(asker, input.followee);
    return readings.run(party ? APPLICATION : asker, async (reading) => {
      const [from, to] = await accountsByName(store, reading, input.follower, input.followee);
      // Others may ask only where they could see the answer in the follower's own list, and never learn of a request.
      if (!party && accessTo(reading, from.key, from.private) !== "open") throw accountNotFound(from.name);
      if (!party && accessTo(reading, to.key, to.private) === "hidden") throw accountNotFound(to.name);
      const kinds = (await store.accounts.linksTo(from.key, [to.key])).map(({ kind }) => kind);
      return { following: kinds.includes(LINK.follow), pending: party && kinds.includes(LINK.request) };
    });
  },
});

export const isFollowing = { ...getFollow, gives: "following" } as const;
