import { readingAs } from "../../../model/principal.js";
import type { ClaimedWebhook } from "../../../ports/notification-store.js";
import { accountsByKey } from "../../core/reads/accounts.js";
import { Facts } from "../../core/reads/facts.js";
import type { Uses } from "../../core/services.js";
import { Groups } from "./groups.js";
import type { Message } from "./receiver.js";

/** Made afresh for each attempt, under the recipient's rules of that moment. Undefined if they hide it. */
export async function messageFor(
  { store, notificationStore, readings }: Uses<"store" | "notificationStore" | "readings">,
  delivery: ClaimedWebhook,
): Promise<Message | undefined> {
  const { recipient, group: id, position } = delivery;
  const member = await notificationStore.member(delivery);
  if (!member) return undefined;
  const accounts = await accountsByKey(store, [recipient, member.actor]);
  const [account, actor] = [accounts.get(recipient)?.name, accounts.get(member.actor)?.name];
  if (account === undefined || actor === undefined) return undefined;

  return readings.run(readingAs(account), async (reading) => {
    // The name may have passed to a new account since.
    if (reading.viewer?.key !== recipient) return undefined;
    const groups = await Groups.open(notificationStore, reading);
    const [group] = await groups.load({ by: "id", after: id - 1, upTo: id, order: "latest", limit: 1 });
    if (!group?.members.length || !(await groups.counts(member))) return undefined;
    const notification = await Facts.gather((facts) => groups.jsonOf(group, facts));
    await reading.confirm(group.latest);
    const data = `{"account":${JSON.stringify(account)},"actor":${JSON.stringify(actor)},"notification":${notification}}`;
    return {
      // A restored database uses positions again, so the time is part of the id.
      id: `msg_${position}_${recipient}_${member.timeMs}`,
      body: `{"type":"notification.created","timestamp":"${new Date(member.timeMs).toISOString()}","data":${data}}`,
    };
  });
}
