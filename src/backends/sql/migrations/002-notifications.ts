import type { Migration } from "./migration.js";

export const notifications: Migration = ({ name, table }) => {
  const clustered = name === "sqlite" ? "without rowid" : "";
  const exact = name === "sqlite" ? "text" : 'text collate "C"';
  const [groups, members, webhooks] = ["notification_groups", "notification_members", "webhooks"].map(table);
  return [
    // Whoever changes a recipient's groups locks this row first.
    `create table ${table("notification_marks")} (
      recipient integer primary key,
      seen_id bigint not null,
      seen_latest bigint not null
    )`,

    // `counted` is how many of its members have no guard.
    `create table ${groups} (
      recipient integer not null,
      id bigint not null,
      topic ${exact} not null,
      type text not null,
      post_id bigint,
      kind text,
      latest bigint not null,
      counted integer not null,
      is_read smallint not null,
      primary key (recipient, id)
    ) ${clustered}`,
    `create index notification_groups_topic on ${groups} (topic, recipient, id)`,
    `create index notification_groups_latest on ${groups} (recipient, latest)`,
    `create index notification_groups_unread on ${groups} (recipient, id) where is_read = 0`,

    `create table ${members} (
      recipient integer not null,
      group_id bigint not null,
      guard smallint not null,
      position bigint not null,
      actor integer not null,
      topic ${exact} not null,
      via bigint,
      time_ms bigint not null,
      primary key (recipient, group_id, guard, position)
    ) ${clustered}`,
    `create unique index notification_members_cause on ${members} (actor, recipient, topic)`,
    `create index notification_members_via on ${members} (via) where via is not null`,
    `create index notification_members_age on ${members} (time_ms)`,

    `create table ${webhooks} (
      position bigint not null,
      recipient integer not null,
      group_id bigint not null,
      time_ms bigint not null,
      due_ms bigint not null,
      attempts integer not null,
      primary key (position, recipient)
    ) ${clustered}`,
    `create index webhooks_due on ${webhooks} (due_ms)`,
  ];
};
