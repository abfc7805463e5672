import type { NotificationApi } from "../model/notifications.js";
import { path, query } from "./encode.js";
import type { createTransport } from "./transport.js";

export function notificationMethods(send: ReturnType<typeof createTransport>): NotificationApi {
  return {
    notifications: async (account, page) =>
      send("GET", path`v1/accounts/${account}/notifications` + query(page)),
    markSeen: async (account, upTo) =>
      send("POST", path`v1/accounts/${account}/notifications/seen`, { upTo }),
    markRead: async (account, ids) => send("POST", path`v1/accounts/${account}/notifications/read`, { ids }),
  };
}
