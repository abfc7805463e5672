import { refusingOutlived } from "../outlived.js";
import type { Route } from "../route.js";
import { underViewer } from "../viewer.js";
import { accountRoutes } from "./accounts.js";
import { batchRoutes } from "./batch.js";
import { liveRoutes } from "./live.js";
import { notificationRoutes } from "./notifications.js";
import { operationRoutes } from "./operations.js";
import { postRoutes } from "./posts.js";
import { reactionRoutes } from "./reactions.js";
import { followRoutes, muteAndBlockRoutes } from "./relations.js";
import { timelineRoutes } from "./timelines.js";
import { tokenRoutes } from "./tokens.js";

/** Every `/v1` route, under its heading in the OpenAPI document. */
export const ROUTES_BY_TAG: Record<string, Route[]> = {
  Timelines: timelineRoutes,
  Posts: postRoutes,
  Reactions: reactionRoutes,
  Follows: followRoutes,
  "Mutes and blocks": muteAndBlockRoutes,
  Accounts: accountRoutes,
  Live: liveRoutes,
  Notifications: notificationRoutes,
  Batches: batchRoutes,
  Tokens: tokenRoutes,
  Operations: operationRoutes,
};

export const ROUTES: Route[] = Object.values(ROUTES_BY_TAG).flat().map(underViewer).map(refusingOutlived);
