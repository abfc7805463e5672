export type { Stats } from "./engine/counters.js";
export type { EventHandler, Subscription } from "./engine/events/subscriptions.js";
export type { DeadLetterEntry } from "./engine/fanout/dead-letters.js";
export type { Readiness } from "./engine/readiness.js";
export { type Fanline, type FanlineOptions, openFanline } from "./library/fanline.js";
export { type ErrorCode, FanlineError } from "./model/errors.js";
export type { FeedEvent } from "./model/event.js";
export type { FeedApi } from "./model/feed-api.js";
export type {
  AccountEdit,
  AccountId,
  DeadLetterOptions,
  NewPost,
  PageOptions,
  PostEdit,
  PostPageOptions,
  PostRef,
  SubscribeOptions,
  TokenRequest,
  Write,
} from "./model/inputs.js";
export { LIMITS } from "./model/limits.js";
export type { Account, Json, Page, Post, WriteResult } from "./model/types.js";
export type { Logger } from "./ports/logger.js";
