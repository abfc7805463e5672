import type { NotificationApi } from "../model/notifications.js";
import type { createTransport } from "./transport.js";

export function notificationMethods(_send: ReturnType<typeof createTransport>): NotificationApi {
  return {};
}
