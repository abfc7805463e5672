import type { Migration } from "./migration.js";

export const second: Migration = ({ table }) => [
  `alter table ${table("head")} add column default_private integer not null default 0`,
  `create index erasures_waiting on ${table("erasures")} (purged, position)`,
];
