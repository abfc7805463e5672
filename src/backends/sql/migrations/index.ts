import { initial } from "./001-initial.js";
import { notifications } from "./002-notifications.js";
import { processes } from "./003-processes.js";
import type { Migration } from "./migration.js";

export const MIGRATIONS: readonly Migration[] = [initial, notifications, processes];
