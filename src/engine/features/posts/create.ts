import { Encoded } from "../../../model/answer.js";
import { FanlineError } from "../../../model/errors.js";
import { newPostSchema, type ParsedPostRef } from "../../../model/inputs.js";
import { isByExternalId, postNotFound } from "../../../model/post-ref.js";
import { withFields } from "../../../model/signature.js";
import { type Post, postSchema } from "../../../model/types.js";
import { carriersOf, STANDING, type StoredPost, sourceOf } from "../../../ports/rows.js";
import { forbid } from "../../core/access.js";
import type { Draft } from "../../core/commit/draft.js";
import { findPost, isShown } from "../../core/commit/draft-scene.js";
import { requireSelf, requireVisible, requireWelcome } from "../../core/commit/permissions.js";
import { defineWrite, type Outcome } from "../../core/commit/write.js";
import { conflictOver, isRepeat, type PostInput, postTimeMs, refuseFuture, withParent } from "./content.js";
import { findSameRepost } from "./reposts.js";
import {
  audienceOf,
  countPost,
  declareNewPost,
  newPostRow,
  noteMentions,
  outcomeOf,
  postIn,
} from "./rows.js";
import { findNamed, placeUnder, relationTo } from "./thread.js";

/** An answer that tells of a post which the call has just made. */
class NewlyMade extends Encoded<Post> {}

/** The answer to a request whose `externalId` is taken. */
function answerRepeat(draft: Draft, known: StoredPost, given: PostInput): Outcome {
  if (known.json === null)
    throw new FanlineError("gone", `externalId ${JSON.stringify(given.externalId)} was deleted`);
  const ref = given.replyTo ?? given.repostOf;
  const stored = known.thread ? draft.post(BigInt(known.thread.parent.id)) : undefined;
  // A repeat is still one when its parent has lost its externalId, as erasure makes it.
  const orphaned =
    ref && isByExternalId(ref) && !findPost(draft, ref) && stored && draft.accountAt(stored.author).erased;
  const named = orphaned ? stored : findNamed(draft, given);
  const input = withParent(given, named === stored ? named : named && placeUnder(draft, named, given).parent);
  if (!isRepeat(known, input)) throw conflictOver(input);
  return outcomeOf(draft, false, known, known.json);
}

function checkNewPost(draft: Draft, { visibility, feeds, createdAt }: PostInput): void {
  if (visibility === "feeds" && !feeds?.length) {
    throw new FanlineError("invalid_input", 'visibility "feeds" needs at least one account in feeds');
  }
  refuseFuture(createdAt, draft.nowMs);
  const abandoned = feeds?.find((feed) => draft.isAbandoned(feed));
  if (abandoned === undefined) return;
  throw new FanlineError(
    "gone",
    `The private feed ${JSON.stringify(abandoned)} was erased; to use its name again, first update that account with private true or false`,
  );
}

function createPost(draft: Draft, given: PostInput): Outcome {
  const { author, externalId } = given;
  const known = externalId ? findPost(draft, { author, externalId }) : undefined;
  if (known) return answerRepeat(draft, known, given);
  const named = findNamed(draft, given);
  if (named && !isShown(draft, named)) throw postNotFound((given.replyTo ?? given.repostOf) as ParsedPostRef);
  checkNewPost(draft, given);
  const place = named && placeUnder(draft, named, given);
  const input = withParent(given, place?.parent);
  // One with an externalId is stored, since the application will come back for it under that name.
  if (place && !externalId && relationTo(input) === "repost") {
    const same = findSameRepost(draft, place.parent.id, audienceOf(draft, input));
    if (same) return outcomeOf(draft, false, same, same.json as string);
  }

  const row = newPostRow(draft, draft.nextId(postTimeMs(input.createdAt, draft.nowMs)), input, place);
  countPost(draft, row, 1);
  for (const key of carriersOf(row)) draft.raiseStanding(key, STANDING.active);
  const arrival = draft.log({
    kind: "post.created",
    id: String(row.id),
    sources: carriersOf(row).map((key) => sourceOf(draft.accountAt(key))),
    parent: row.thread?.parent,
    notify: noteMentions(draft, row.id, input.notify),
  });
  draft.putPost({ ...row, arrival, changed: arrival });
  return outcomeOf(draft, true, row, row.json);
}

/** Resolves once the post is on disk; from then on it is in every follower's timeline. */
export const post = defineWrite({
  summary: "Create a post",
  tag: "Posts",
  route: "POST /v1/posts",
  operationId: "createPost",
  args: ["...post"],
  input: newPostSchema,
  output: postSchema,
  body: newPostSchema,
  example: { author: "bob", text: "Hello" },
  adapt: (body, principal) =>
    principal.kind === "account" ? { author: principal.account, ...withFields(body, {}, "The body") } : body,
  statuses: {
    201: "The post, which is on disk and in every follower's timeline",
    200: "The post that was already made with this `externalId`",
  },
  statusOf: (answer) => (answer instanceof NewlyMade ? 201 : 200),
  needs(needs, input, caller) {
    declareNewPost(needs, input);
    if (caller) for (const feed of input.feeds ?? []) needs.pair(input.author, feed);
  },
  authorize(caller, input, draft) {
    requireSelf(caller, input.author);
    for (const field of ["createdAt", "externalId", "notify"] as const) {
      if ((input[field] ?? undefined) !== undefined) forbid(`Only the admin key may set ${field}`);
    }
    for (const feed of input.feeds ?? []) {
      if (!caller.feeds.includes(feed))
        forbid(`This token's feeds claim does not include ${JSON.stringify(feed)}`);
      requireWelcome(draft, draft.account(input.author).key, [draft.account(feed)]);
    }
    for (const ref of [input.replyTo, input.repostOf]) if (ref) requireVisible(draft, caller, ref);
  },
  apply: createPost,
  answer: (outcome) => (outcome.changed ? new NewlyMade(postIn(outcome).bytes) : postIn(outcome)),
});
