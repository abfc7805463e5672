// Every operation, under the name of its method. Writes have a list of their own, which batches take.

export { getAccount } from "./accounts/operations.js";
export { batch } from "./batch.js";
export { live } from "./live/operation.js";
export { markRead, markSeen, notifications } from "./notifications/operations.js";
export * from "./operators/operations.js";
export { getPost, posts, replies } from "./post-lists/operations.js";
export { reactions } from "./reactions/reaction-list.js";
export { blocks, followers, following, mutes, requests } from "./relations/account-lists.js";
export { getFollow, isFollowing } from "./relations/follows.js";
export { isBlocking, isMuting } from "./relations/mutes-and-blocks.js";
export { explain } from "./timelines/explain.js";
export { timeline } from "./timelines/timeline.js";
export { createToken } from "./tokens.js";
export * from "./writes.js";
