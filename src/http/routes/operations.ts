import type { Route } from "../route.js";

export const operationRoutes: Route[] = [];
