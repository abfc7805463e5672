import { audiences } from "./002/audiences.js";
import { notifications } from "./002/notifications.js";
import { addressees, countedReposts, repostsInOrder } from "./002/threads.js";
import type { Migration } from "./migration.js";

export const second: Migration = (dialect) => [
  ...[audiences, addressees, countedReposts, repostsInOrder, notifications].flatMap((part) => part(dialect)),
  `create index erasures_waiting on ${dialect.table("erasures")} (purged, position)`,
  // An epoch of format 1 has no marks, so the shared cache starts cold.
  `update ${dialect.table("head")} set epoch = null, epoch_cache = null`,
  // This shuts out the processes of format 1. See ../log.ts.
  `alter table ${dialect.table("log")} rename column changes to changes_2`,
];
