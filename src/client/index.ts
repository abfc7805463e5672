import type { FeedApi } from "../model/feed-api.js";
import { refusingOptions } from "../model/no-options.js";
import type { OperatorApi } from "../model/status.js";
import { coreMethods } from "./core.js";
import { liveMethods } from "./live.js";
import { notificationMethods } from "./notifications.js";
import { operationMethods } from "./operations.js";
import { type ClientOptions, createTransport } from "./transport.js";

export { type ErrorCode, FanlineError } from "../model/errors.js";
export type { FeedEvent } from "../model/event.js";
export type { FeedApi } from "../model/feed-api.js";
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
  ViewerOptions,
  Write,
} from "../model/inputs.js";
export type { LiveEvent, LiveOptions } from "../model/live.js";
export type {
  NotificationGroup,
  NotificationPage,
  NotificationType,
  NotificationWebhook,
} from "../model/notifications.js";
export type { DeadLetter, OperatorApi, Status, VerifyOptions, VerifyReport } from "../model/status.js";
export type { Story, TimelineItem, TimelineOptions, TimelinePage } from "../model/timeline.js";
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
} from "../model/types.js";
export type { ClientOptions } from "./transport.js";

/** The library's methods, over HTTP. A write that rejects with `unavailable` may still have been applied. */
export interface FanlineClient extends FeedApi, OperatorApi {}

export function createClient(options: ClientOptions): FanlineClient {
  const send = createTransport(options);
  return refusingOptions({
    ...coreMethods(send),
    ...liveMethods(options),
    ...notificationMethods(send),
    ...operationMethods(send),
  });
}
