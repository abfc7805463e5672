import { initial } from "./001-initial.js";
import type { Migration } from "./migration.js";

export const MIGRATIONS: readonly Migration[] = [initial];
