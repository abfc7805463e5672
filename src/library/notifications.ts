import type { Engine } from "../engine/engine.js";
import type { NotificationApi } from "../model/notifications.js";

export function notificationMethods(_engine: Engine): NotificationApi {
  return {};
}
