import { initial } from "./001-initial.js";
import { second } from "./002-second.js";
import type { Migration } from "./migration.js";

export const MIGRATIONS: readonly Migration[] = [initial, second];
