export type { Stats } from "./engine/counters.js";
export type { Readiness } from "./engine/readiness.js";
export { type Fanline, type FanlineOptions, openFanline } from "./library/fanline.js";
export { type ErrorCode, FanlineError } from "./model/errors.js";
export type { FeedApi } from "./model/feed-api.js";
export type {
  AccountEdit,
  AccountId,
  NewPost,
  PageOptions,
  PostEdit,
  PostPageOptions,
  PostRef,
  TokenRequest,
  Write,
} from "./model/inputs.js";
export { LIMITS } from "./model/limits.js";
export type { Account, Json, Page, Post, WriteResult } from "./model/types.js";
export type { Logger } from "./ports/logger.js";
