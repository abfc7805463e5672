export type { Stats } from "./engine/core/counters.js";
export type { EventHandler, Subscription } from "./engine/features/events/subscriptions.js";
export { type Fanline, type FanlineOptions, openFanline } from "./library/fanline.js";
export { type ErrorCode, FanlineError } from "./model/errors.js";
export type { FeedEvent } from "./model/event.js";
export type { FeedApi } from "./model/feed-api.js";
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
  SubscribeOptions,
  TokenRequest,
  ViewerOptions,
  Write,
} from "./model/inputs.js";
export { LIMITS } from "./model/limits.js";
export type { LiveEvent, LiveOptions } from "./model/live.js";
export type {
  NotificationGroup,
  NotificationPage,
  NotificationType,
  NotificationWebhook,
} from "./model/notifications.js";
export type { ImportCounts } from "./model/records.js";
export type {
  DeadLetter,
  OperatorApi,
  Readiness,
  Status,
  VerifyOptions,
  VerifyReport,
} from "./model/status.js";
export type {
  Scorer,
  ScorerCandidate,
  ScorerRequest,
  Scores,
  Story,
  TimelineItem,
  TimelineOptions,
  TimelinePage,
} from "./model/timeline.js";
export type {
  Account,
  Explanation,
  FollowState,
  Json,
  Page,
  Post,
  PostPage,
  Profile,
  Reaction,
  Score,
  ShunnedAccount,
  Signals,
  Visibility,
  WriteResult,
} from "./model/types.js";
export type { Logger } from "./ports/logger.js";
export type { ImportProgress } from "./transfer/import.js";
export type { ImportKind } from "./transfer/kinds.js";
export type { ImportOptions } from "./transfer/options.js";
export type { ImportPreview } from "./transfer/preview.js";
