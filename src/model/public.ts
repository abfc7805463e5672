// What `fanline` and `fanline/client` both export.

export { type ErrorCode, FanlineError } from "./errors.js";
export type { FeedEvent } from "./event.js";
export type { Explanation, Score, Signals } from "./explanation.js";
export type {
  AccountEdit,
  AccountId,
  DeadLetterOptions,
  FollowOptions,
  NewPost,
  PageOptions,
  PostEdit,
  PostOptions,
  PostPageOptions,
  PostRef,
  ReactionPageOptions,
  TokenRequest,
  VerifyOptions,
  ViewerOptions,
} from "./inputs.js";
export type { LiveEvent, LiveOptions } from "./live.js";
export type {
  NotificationGroup,
  NotificationPage,
  NotificationType,
  NotificationWebhook,
} from "./notifications.js";
export type { DeadLetter, Status, VerifyReport } from "./status.js";
export type { Story, TimelineItem, TimelineOptions, TimelinePage } from "./timeline.js";
export type {
  Account,
  FollowState,
  Json,
  Page,
  Post,
  PostPage,
  Profile,
  Reaction,
  ShunnedAccount,
  Visibility,
  WriteResult,
} from "./types.js";
