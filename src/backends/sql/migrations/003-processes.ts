import type { Migration } from "./migration.js";

export const processes: Migration = ({ table }) => [
  // What each running process last said of itself.
  `create table ${table("processes")} (
    id text primary key,
    report text not null,
    expires_ms bigint not null
  )`,
];
