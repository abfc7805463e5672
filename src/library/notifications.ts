import type { Engine } from "../engine/engine.js";
import type { NotificationApi } from "../model/notifications.js";

export function notificationMethods(engine: Engine): NotificationApi {
  return {
    notifications: async (account, options) => JSON.parse(await engine.notifications.page(account, options)),
    markSeen: async (account, upTo) => engine.notifications.markSeen(account, { upTo }),
    markRead: async (account, ids) => engine.notifications.markRead(account, { ids }),
  };
}
