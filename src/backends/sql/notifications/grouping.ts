import type { AccountKey } from "../../../model/change.js";
import {
  type GroupState,
  isSeen,
  type MovedMember,
  type NewMember,
  type SeenMarks,
} from "../../../ports/notification-store.js";
import { type Dialect, encodeRows, type Row, rowsOf, type Session } from "../driver.js";
import { GUARD, tablesOf, touchRecipients } from "./tables.js";

/** A member on its way into a group. `first` is set only by an import, and `group` only for one that goes back there. */
export interface Arrival extends NewMember, Partial<Pick<MovedMember, "first" | "seen" | "read">> {
  guard: number;
  group?: number;
}

interface Group extends GroupState {
  recipient: AccountKey;
  latest: number;
  added: number;
  /** Set if the group is new. */
  founder?: Arrival;
}

/** Where a member's group is found: under its id if it names one, and else as the latest of its topic. */
const placeOf = ({ recipient, topic, group }: Arrival): string => `${recipient} ${group ?? topic}`;

/** The groups that some members may join. They are changed in memory, and then saved together. */
export class Grouping {
  private readonly changed = new Set<Group>();

  private constructor(
    private readonly marks: Map<AccountKey, SeenMarks>,
    private readonly groups: Map<string, Group>,
  ) {}

  static async load(session: Session, dialect: Dialect, members: readonly Arrival[]): Promise<Grouping> {
    const { groups } = tablesOf(dialect);
    const marks = await touchRecipients(
      session,
      dialect,
      members.map(({ recipient }) => recipient),
    );
    const places = new Map(
      members.map((one) => [placeOf(one), [one.recipient, one.topic, one.group ?? null]]),
    );
    const rows = await session.query(
      `select r, t, g, (select id || ' ' || latest || ' ' || seen_to || ' ' || is_read from ${groups}
         where recipient = r and id = coalesce(g, (select max(id) from ${groups} where topic = t and recipient = r)))
       from ${rowsOf(dialect, "$1", { r: "bigint", t: "text", g: "bigint" })} as wanted`,
      [encodeRows([...places.values()])],
    );
    const found = new Map<string, Group>();
    for (const [recipient, topic, named, text] of rows) {
      if (text === null) continue;
      const [id, latest, seenTo, read] = String(text).split(" ").map(Number) as [
        number,
        number,
        number,
        number,
      ];
      // One group can be asked for in both ways.
      const group = found.get(`${recipient} ${id}`) ?? {
        recipient: Number(recipient),
        id,
        latest,
        seenTo,
        read: read === 1,
        added: 0,
      };
      found.set(`${recipient} ${id}`, group).set(`${recipient} ${named ?? topic}`, group);
    }
    return new Grouping(marks, found);
  }

  /** Gives the id of the group that the member joins, or begins. */
  place(member: Arrival): number {
    const { recipient, position } = member;
    let group = this.groups.get(placeOf(member));
    if (!group || !this.takes(group, member)) {
      const [id, read] = [member.group ?? position, member.read ?? false];
      group = { recipient, id, latest: 0, seenTo: 0, read, added: 0, founder: member };
      this.groups.set(placeOf(member), group);
    }
    group.latest = Math.max(group.latest, position);
    if (member.seen) group.seenTo = Math.max(group.seenTo, position);
    if (member.guard === GUARD.none) group.added++;
    this.changed.add(group);
    return group.id;
  }

  async save(session: Session, dialect: Dialect): Promise<void> {
    const [created, grown]: [Row[], Row[]] = [[], []];
    for (const { recipient, id, latest, seenTo, added, read, founder } of this.changed) {
      const row = [recipient, id, latest, seenTo, added];
      if (founder)
        created.push([...row, Number(read), founder.topic, founder.type, founder.post, founder.kind]);
      else grown.push(row);
    }
    const columns = [
      "recipient",
      "id",
      "latest",
      "seen_to",
      "counted",
      "is_read",
      "topic",
      "type",
      "post_id",
      "kind",
    ];
    await session.insert("notification_groups", columns, created);
    if (grown.length === 0) return;
    const given = {
      owner: "bigint",
      group_id: "bigint",
      position: "bigint",
      seen: "bigint",
      added: "bigint",
    } as const;
    await session.query(
      `update ${tablesOf(dialect).groups} set latest = position, seen_to = seen, counted = counted + added
       from ${rowsOf(dialect, "$1", given)} as grown where recipient = owner and id = group_id`,
      [encodeRows(grown)],
    );
  }

  private takes(group: Group, member: Arrival): boolean {
    if (member.group !== undefined) return true;
    // An imported member must not change how those before it stand, nor they how it does.
    if (member.first !== undefined)
      return !member.first && member.read === group.read && (!member.seen || group.seenTo === group.latest);
    // A group is closed once its first member is seen. One that was imported can be later than what is being recorded.
    const marks = this.marks.get(member.recipient) as SeenMarks;
    return !isSeen(group, group.id, marks) && group.latest < member.position;
  }
}
