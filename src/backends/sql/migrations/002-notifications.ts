import type { Migration } from "./migration.js";

export const notifications: Migration = () => [];
