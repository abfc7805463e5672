import type { Position } from "../../../model/change.js";
import type { NotificationType } from "../../../model/notifications.js";
import type { PostId } from "../../../model/post-id.js";
import { GUARD, isSeen, type MovedMember } from "../../../ports/notification-store.js";
import type { Dialect, Row, Session } from "../driver.js";
import { limitOf } from "../select.js";
import { tablesOf } from "./tables.js";

type Reader = Pick<Session, "query">;

interface Dumped extends MovedMember {
  group: number;
  erased: boolean;
}

function toDumped(row: Row): Dumped {
  const [recipient, id, position, actor, timeMs, seenTo, read, seenId, seenLatest, erased] = row.map(Number);
  const [topic, via, type, post, kind] = row.slice(-5);
  const group = { id: id as number, seenTo: seenTo as number, read: read === 1 };
  return {
    recipient: recipient as number,
    actor: actor as number,
    position: position as number,
    timeMs: timeMs as number,
    topic: topic as string,
    via: via as PostId | null,
    type: type as NotificationType,
    post: post as PostId | null,
    kind: kind as string | null,
    first: false,
    seen: isSeen(group, position as number, { id: seenId as number, latest: seenLatest as number }),
    read: group.read,
    group: group.id,
    erased: erased !== 0,
  };
}

const inOneGroup = (one: Dumped, other: Dumped | undefined): boolean =>
  one.recipient === other?.recipient && one.group === other.group;

/** Group by group, and each in the order of its members. They are stored by guard first, so that takes some care. */
async function* inOrder(reader: Reader, dialect: Dialect, limit: number): AsyncIterable<Dumped[]> {
  const { members, groups, marks } = tablesOf(dialect);
  const read = async (chosen: string, parameters: number[]): Promise<Dumped[]> => {
    const rows = await reader.query(
      `select member.recipient, group_id, member.position, actor, time_ms, seen_to, is_read, seen_id, seen_latest,
         (select count(*) from ${dialect.table("erasures")} where account in (actor, member.recipient)),
         member.topic, via, type, post_id, kind
       from (${chosen}) as member
       join ${groups} as stored on stored.recipient = member.recipient and id = group_id
       join ${marks} as mark on mark.recipient = member.recipient
       order by member.recipient, group_id, member.position`,
      parameters,
    );
    return rows.map(toDumped);
  };
  const nextGroups = `select * from ${members} where recipient >= $1 and (recipient, group_id) > ($1, $2)
    order by recipient, group_id, guard, position ${limitOf("$3")}`;
  const guards = Object.values(GUARD).map(
    (guard) => `select * from (select * from ${members}
      where recipient = $1 and group_id = $2 and guard = ${guard} and position > $4
      order by position ${limitOf("$3")}) as guard${guard}`,
  );
  const restOfGroup = `${guards.join(" union all ")} order by position ${limitOf("$3")}`;

  for (let after = [0, 0]; ; ) {
    const rows = await read(nextGroups, [...after, limit]);
    // The limit may have cut the last group short, so that one is read by itself.
    const cut = rows[limit - 1];
    yield rows.filter((row) => !inOneGroup(row, cut));
    if (!cut) return;
    after = [cut.recipient, cut.group];
    for (let position: Position | undefined = 0; position !== undefined; ) {
      const some = await read(restOfGroup, [...after, limit, position]);
      yield some;
      position = some[limit - 1]?.position;
    }
  }
}

/** Every member but those from or to an erased account. */
export async function* dumpMembers(
  reader: Reader,
  dialect: Dialect,
  limit: number,
): AsyncIterable<MovedMember[]> {
  let previous: Dumped | undefined;
  for await (const rows of inOrder(reader, dialect, limit)) {
    const members = rows.filter(({ erased }) => !erased);
    for (const member of members) {
      member.first = !inOneGroup(member, previous);
      previous = member;
    }
    if (members.length > 0) yield members;
  }
}
