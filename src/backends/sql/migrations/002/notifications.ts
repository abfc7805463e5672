import type { Migration } from "../migration.js";

export const notifications: Migration = ({ table }) => [
  // It rises whenever the recipient's groups change, so that what a process has cached of them can be checked.
  `alter table ${table("notification_marks")} add column version bigint not null default 0`,
  // The members up to this position are seen, whatever the marks say.
  `alter table ${table("notification_groups")} add column seen_to bigint not null default 0`,
  // A member that was taken back, as it then stood. It keeps a repeat from being announced again.
  `create table ${table("notification_undone")} (
    actor integer not null,
    recipient integer not null,
    topic text not null,
    group_id bigint not null,
    position bigint not null,
    time_ms bigint not null,
    is_seen smallint not null,
    is_read smallint not null,
    undone_ms bigint not null,
    primary key (actor, recipient, topic)
  )`,
  `create index notification_undone_place on ${table("notification_undone")} (recipient, position)`,
  `create index notification_undone_age on ${table("notification_undone")} (undone_ms)`,
];
