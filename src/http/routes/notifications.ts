import type { Route } from "../route.js";

export const notificationRoutes: Route[] = [];
