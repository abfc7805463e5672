// Every write. A line here puts it in the library, the client, the routes, batches and the OpenAPI document.

export { updateAccount } from "./accounts/operations.js";
export { erase } from "./erasure/erase.js";
export { deletePost, editPost } from "./posts/change.js";
export { post } from "./posts/create.js";
export { react, unreact } from "./reactions/react.js";
export { approve, follow, removeFollower, unfollow } from "./relations/follows.js";
export { block, mute, unblock, unmute } from "./relations/mutes-and-blocks.js";
