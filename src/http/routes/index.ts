import type { Route } from "../route.js";
import { accountRoutes } from "./accounts.js";
import { batchRoutes } from "./batch.js";
import { followRoutes } from "./follows.js";
import { liveRoutes } from "./live.js";
import { notificationRoutes } from "./notifications.js";
import { postRoutes } from "./posts.js";
import { timelineRoutes } from "./timelines.js";
import { tokenRoutes } from "./tokens.js";

/** Every `/v1` route, under its heading in the OpenAPI document. */
export const ROUTES_BY_TAG: Record<string, Route[]> = {
  Timelines: timelineRoutes,
  Posts: postRoutes,
  Follows: followRoutes,
  Accounts: accountRoutes,
  Live: liveRoutes,
  Notifications: notificationRoutes,
  Batches: batchRoutes,
  Tokens: tokenRoutes,
};

export const ROUTES: Route[] = Object.values(ROUTES_BY_TAG).flat();
