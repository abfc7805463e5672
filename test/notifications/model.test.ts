// Random writes against a plain list of causes, which knows nothing of counts, guards or marks.
import { expect, it } from "vitest";
import type { NotificationGroup } from "../../src/model/notifications.js";
import { pick, seeded } from "../../src/workload/random.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { start } from "./support.js";

const ACTORS = ["a", "b", "c", "d", "e", "f", "g", "h"];
const ME = "me";

interface Cause {
  actor: string;
  topic: string;
  /** The actor's post. */
  via?: { id: string; followersOnly: boolean };
}

interface Group {
  topic: string;
  causes: Cause[];
  seen: boolean;
  read: boolean;
}

class Model {
  groups: Group[] = [];
  readonly muted = new Set<string>();
  readonly blocked = new Set<string>();
  readonly followed = new Set<string>();
  readonly private = new Set<string>();

  has(actor: string, topic: string) {
    return this.groups.some(({ causes }) => causes.some((one) => one.actor === actor && one.topic === topic));
  }

  add(cause: Cause) {
    if (this.has(cause.actor, cause.topic)) return;
    const open = this.groups.find(({ topic, seen }) => topic === cause.topic && !seen);
    if (open) open.causes.unshift(cause);
    else this.groups.unshift({ topic: cause.topic, causes: [cause], seen: false, read: false });
  }

  remove(actor: string, topic?: string) {
    for (const group of this.groups)
      group.causes = group.causes.filter((one) => one.actor !== actor || (topic && one.topic !== topic));
    this.groups = this.groups.filter(({ causes }) => causes.length > 0);
  }

  shows = ({ actor, via }: Cause) =>
    !this.muted.has(actor) &&
    !this.blocked.has(actor) &&
    (!via || this.followed.has(actor) || !(via.followersOnly || this.private.has(actor)));

  shown() {
    return this.groups.filter(({ causes }) => causes.some(this.shows));
  }
}

describeOn([SQLITE, POSTGRES], (deployment) => {
  it.each([1, 2])(
    "shows what a plain model does, with a badge that equals the list (seed %i)",
    async (seed) => {
      const { feeds, store, caughtUp } = await start(deployment);
      const [random, model] = [seeded(seed), new Model()];
      const { id: mine } = await feeds.post({ author: ME });
      const toggle = (set: Set<string>, actor: string) => !set.delete(actor) && Boolean(set.add(actor));

      const steps: ((actor: string) => Promise<unknown>)[] = [
        async (actor) => {
          if (model.blocked.has(actor)) return;
          model.add({ actor, topic: "follow" });
          await feeds.follow(actor, ME);
        },
        async (actor) => {
          model.add({ actor, topic: "reaction" });
          await feeds.react(mine, "like", actor);
        },
        async (actor) => {
          if (model.has(actor, "repost")) return;
          const followersOnly = random() < 0.3;
          const visibility = followersOnly ? "followers" : "public";
          const { id } = await feeds.post({ author: actor, repostOf: mine, visibility });
          model.add({ actor, topic: "repost", via: { id, followersOnly } });
        },
        async (actor) => {
          const reply = random() < 0.5;
          const { id } = await feeds.post({ author: actor, notify: [ME], replyTo: reply ? mine : null });
          model.add({
            actor,
            topic: `${reply ? "reply" : "mention"} ${id}`,
            via: { id, followersOnly: false },
          });
        },
        (actor) => (toggle(model.muted, actor) ? feeds.mute(ME, actor) : feeds.unmute(ME, actor)),
        (actor) => feeds.updateAccount(actor, { private: toggle(model.private, actor) }),
        async (actor) => {
          if (model.blocked.has(actor)) return;
          await (toggle(model.followed, actor) ? feeds.follow(ME, actor) : feeds.unfollow(ME, actor));
        },
      ];
      const undoings: typeof steps = [
        async (actor) => {
          const cause = model.groups.flatMap(({ causes }) => causes).find((one) => one.actor === actor);
          if (!cause) return;
          model.remove(actor, cause.topic);
          if (cause.via) await feeds.deletePost(cause.via.id);
          else
            await (cause.topic === "follow" ? feeds.unfollow(actor, ME) : feeds.unreact(mine, "like", actor));
        },
        async (actor) => {
          if (!toggle(model.blocked, actor)) return feeds.unblock(actor, ME);
          model.remove(actor, "follow");
          model.followed.delete(actor);
          await feeds.block(actor, ME);
        },
        async (actor) => {
          model.remove(actor);
          for (const set of [model.muted, model.blocked, model.followed, model.private]) set.delete(actor);
          await feeds.erase(actor);
          // Until it is purged, its groups are still open to others.
          await waitUntil("a purge", async () => (await store.erasures.list()).every(({ purged }) => purged));
        },
      ];

      for (let round = 0; round < 25; round++) {
        for (let count = 0; count < 8; count++) await pick(random, steps)(pick(random, ACTORS));
        // Within one pass, what is undone is never added, and would give its group another place.
        await caughtUp();
        await (undoings[random() < 0.1 ? 2 : Math.floor(random() * 2)] as (typeof steps)[0])(
          pick(random, ACTORS),
        );
        await caughtUp();
        const first = await feeds.notifications(ME, { limit: 7 });
        const items: NotificationGroup[] = [...first.items];
        for (let cursor = first.next; cursor !== null; ) {
          const page = await feeds.notifications(ME, { limit: 7, cursor });
          items.push(...page.items);
          cursor = page.next;
        }
        const shown = model.shown();
        expect(
          items.map(({ type, actors, count, seen, read }) => ({ type, actors, count, seen, read })),
        ).toEqual(
          shown.map(({ topic, causes, seen, read }) => {
            const actors = causes.filter(model.shows).map(({ actor }) => actor);
            return {
              type: topic.split(" ")[0],
              actors: actors.slice(0, 3),
              count: actors.length,
              seen,
              read,
            };
          }),
        );
        expect([first.unseen, first.unread]).toEqual([
          items.filter(({ seen }) => !seen).length,
          items.filter(({ read }) => !read).length,
        ]);

        const at = Math.floor(random() * items.length);
        const [item, group, choice] = [items[at], shown[at], random()];
        if (!item || !group) continue;
        if (choice < 0.4) {
          await feeds.markRead(ME, [item.id]);
          Object.assign(group, { seen: true, read: true });
        } else if (choice < 0.6) {
          const byId = choice < 0.5;
          await feeds.markSeen(ME, byId ? item.id : first.newer);
          for (const one of model.groups.slice(byId ? model.groups.indexOf(group) : 0)) one.seen = true;
        }
      }
    },
  );
});
