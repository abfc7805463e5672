import type { Route } from "../route.js";

export const liveRoutes: Route[] = [];
