import type { NotificationStore } from "../../ports/notification-store.js";
import type { Driver } from "./driver.js";

export function sqlNotifications(_driver: Driver): NotificationStore {
  return { purge: async () => false };
}
