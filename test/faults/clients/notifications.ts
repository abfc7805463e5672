import { deepStrictEqual, ok } from "node:assert";
import type { NotificationGroup } from "../../../src/client/index.js";
import { isRightPost } from "../../support/audit.js";
import { reactionsTo } from "../../support/oracle/rules.js";
import type { Account } from "../../support/oracle/state.js";
import type { Oracle } from "../../support/oracle.js";
import type { Community } from "./community.js";

function heeds(reader: Account, actor: Account, instant?: number): boolean {
  const barred =
    reader.has("mute", actor, instant) || reader.blocks(actor, instant) || actor.erased.at(instant);
  return actor !== reader && !barred;
}

/** The instants from this one until now. */
export function instantsSince({ state }: Oracle, since: number): number[] {
  return Array.from({ length: state.instant - since + 1 }, (_, later) => since + later);
}

/** Notifications trail the writes, so a page may lack some. It must never show a hidden post or a barred actor. */
export function checkNotifications(
  oracle: Oracle,
  viewer: string,
  groups: NotificationGroup[],
  since: number,
): void {
  const { state } = oracle;
  const instants = instantsSince(oracle, since);
  for (const group of groups) {
    const { actors, post } = group;
    const isHeeded = (actor: string) =>
      instants.some((at) => {
        const known = state.names.get(actor)?.at(at);
        return known && heeds(state.peek(viewer, at), known, at);
      });
    const entry = post && oracle.identify(post);
    const shownAt = instants.filter((at) => post && oracle.visible(post.id, viewer, at));
    const right =
      !post || (entry && isRightPost(oracle, post, entry, { viewer, shownAt, talliedAt: undefined }));
    ok(right && actors.every(isHeeded), `${viewer} was notified of ${JSON.stringify(group)}`);
  }
}

/** Once the workers have caught up, each request, reaction and reply has been notified exactly once. */
export async function auditNotifications({ gateway, oracle }: Community, name: string): Promise<void> {
  const groups: NotificationGroup[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await gateway.call(0, (client) => client.notifications(name, { limit: 100, cursor }));
    gateway.count("page: notifications");
    groups.push(...page.items);
    cursor = page.next;
  }
  checkNotifications(oracle, name, groups, oracle.state.instant);
  const found = groups
    .filter(({ type }) => type === "request" || type === "reaction" || type === "reply")
    .flatMap(({ type, post, kind, count }) => Array(count).fill([type, post?.id, kind].join(" ").trim()));

  const reader = oracle.state.peek(name);
  const own = reader.carried.filter(({ author }) => author === reader);
  const requests = oracle.list(name, "requests").filter((other) => heeds(reader, oracle.state.peek(other)));
  const reactions = own
    .filter(({ id }) => id && oracle.visible(id, name))
    .flatMap((entry) =>
      reactionsTo(entry).flatMap(({ account, kind }) =>
        heeds(reader, account) ? `reaction ${entry.id} ${kind}` : [],
      ),
    );
  const replies = own
    .flatMap(({ children }) => children)
    .filter(
      ({ id, parent, author }) =>
        parent?.as === "reply" && heeds(reader, author) && oracle.visible(id as string, name),
    );
  const expected = [
    ...requests.map(() => "request"),
    ...reactions,
    ...replies.map(({ id }) => `reply ${id}`),
  ];
  deepStrictEqual({ name, notified: found.sort() }, { name, notified: expected.sort() });
}
