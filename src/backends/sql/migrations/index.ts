import { initial } from "./001-initial.js";
import { notifications } from "./002-notifications.js";
import type { Migration } from "./migration.js";

export const MIGRATIONS: readonly Migration[] = [initial, notifications];
