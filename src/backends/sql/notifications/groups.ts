import type { AccountKey } from "../../../model/change.js";
import { NAMED_ACTORS, type NotificationType } from "../../../model/notifications.js";
import type { PostId } from "../../../model/post-id.js";
import { LINK } from "../../../model/relations.js";
import {
  type GroupQuery,
  type GroupRow,
  GUARD,
  type Member,
  type Sieve,
} from "../../../ports/notification-store.js";
import type { Dialect, Driver, Row } from "../driver.js";
import { limitOf } from "../select.js";
import { MEMBER_TEXT, tablesOf, toMember } from "./tables.js";

/**
 * How many of the erasures that await their purge are taken off the count of a larger group, the latest first.
 * The rest go from it as they are purged. No erased account is ever named.
 */
const ERASURES_COUNTED = 50;

/** One statement, so that counts and names are of one moment. Its cost does not depend on the size of a group. */
function groupsSql(dialect: Dialect, sieve: Sieve, { by, order, forBadge }: GroupQuery): string {
  const { groups, members } = tablesOf(dialect);
  const links = dialect.table("links");
  const erasures = dialect.table("erasures");
  const avoiding = `link.kind in (${sieve.links})`;
  // Written as a value of the pair's rows, this stays one probe. A condition would invite a walk of all who are avoided.
  const avoidedSince = `(select max(case when ${avoiding} then since end) from ${links} as link
    where link.actor = $1 and target = member.actor)`;
  const ofGroup = `from ${members} as member where recipient = stored.recipient and group_id = stored.id
    and (select 1 from ${erasures} where account = member.actor) is null
    and (cast($5 as integer) = 0 or coalesce(${avoidedSince}, 0) = 0)`;
  const direction = order === "latest" ? "desc" : "asc";
  // SQLite would rather walk the primary key, past all that has been read.
  const index =
    dialect.name === "sqlite" && forBadge && by === "id" ? "indexed by notification_groups_unread" : "";
  return `
    with erased as materialized (
      select account from ${erasures} where purged = 0 order by position desc limit ${ERASURES_COUNTED}
    ),
    shunned as materialized (
      select target as account from ${links} as link where link.actor = $1 and ${avoiding} and since > 0
      union select account from erased
    )
    select id, latest, seen_to, is_read, type, post_id, kind,
      (select string_agg(${MEMBER_TEXT}, ',') from
        (select * ${ofGroup} and guard = ${GUARD.none} order by position desc limit ${NAMED_ACTORS}) as named),
      -- From whichever side is the smaller: the group's members, or the accounts to leave out.
      case when ${forBadge ? "true" : `counted <= ${NAMED_ACTORS}`} then null
      when counted <= cast($5 as integer) + (select count(*) from erased)
        then (select count(*) ${ofGroup} and guard = ${GUARD.none})
      else counted - (select count(*) from shunned where stored.id =
        (select case when guard = ${GUARD.none} then group_id end from ${members}
         where actor = shunned.account and recipient = stored.recipient and topic = stored.topic)) end,
      case when type = 'repost' then (select string_agg(${MEMBER_TEXT}, ',') ${ofGroup} and guard > ${GUARD.none}
        and (guard not in (${sieve.guardsForFollowers}) or 0 < (select since from ${links} as link
          where link.actor = stored.recipient and target = member.actor and link.kind = ${LINK.follow}))) end
    from (
      select * from ${groups} ${index}
      where recipient = $1 and ${by} > $2 and ${by} <= $3 ${forBadge ? "and is_read = 0" : ""}
      order by ${by} ${direction} ${limitOf("$4")}
    ) as stored order by ${by} ${direction}`;
}

const toMembers = (text: unknown): Member[] => (text ? String(text).split(",").map(toMember) : []);

function toGroup([
  id,
  latest,
  seenTo,
  read,
  type,
  post,
  kind,
  namedText,
  counted,
  guardedText,
]: Row): GroupRow {
  const named = toMembers(namedText);
  return {
    id: Number(id),
    latest: Number(latest),
    seenTo: Number(seenTo),
    read: Number(read) === 1,
    type: type as NotificationType,
    post: post as PostId | null,
    kind: kind as string | null,
    members: named.concat(toMembers(guardedText)).sort((one, other) => other.position - one.position),
    others: counted === null ? 0 : Number(counted) - named.length,
  };
}

export async function readGroups(
  driver: Driver,
  recipient: AccountKey,
  sieve: Sieve,
  query: GroupQuery,
): Promise<GroupRow[]> {
  const parameters = [recipient, query.after, query.upTo, query.limit, sieve.linkCount];
  return (await driver.query(groupsSql(driver.dialect, sieve, query), parameters)).map(toGroup);
}
