// Random writes against a plain list of causes, which knows nothing of counts, guards or marks.
import { expect, it } from "vitest";
import type { NotificationGroup } from "../../src/model/notifications.js";
import { pick, seeded } from "../../src/workload/random.js";
import { describeOn, POSTGRES, SQLITE } from "../support/deployments.js";
import { waitUntil } from "../support/servers/process.js";
import { start } from "./support.js";

const ACTORS = ["a", "b", "c", "d", "e", "f", "g", "h"];
const TAGS = ["tag:tea", "tag:spoilers"];
const ME = "me";

interface Cause {
  actor: string;
  topic: string;
  /** The actor's post. */
  via?: { id: string; followersOnly: boolean; feed?: string };
  /** Its place among all causes. */
  order: number;
  seen: boolean;
}

interface Group {
  topic: string;
  causes: Cause[];
  /** Any of it has been seen, so it takes no new actors. */
  closed: boolean;
  read: boolean;
}

class Model {
  /** The newest first, and with those that have been emptied. */
  readonly groups: Group[] = [];
  /** What was undone after it had been seen, and where it stood. */
  readonly undone = new Map<string, [Group, Cause]>();
  made = 0;
  readonly muted = new Set<string>();
  readonly blocked = new Set<string>();
  readonly followed = new Set<string>();
  readonly private = new Set<string>();

  has(actor: string, topic: string) {
    return this.groups.some(({ causes }) => causes.some((one) => one.actor === actor && one.topic === topic));
  }

  add(given: Omit<Cause, "order" | "seen">) {
    const { actor, topic } = given;
    if (this.has(actor, topic)) return;
    const [old, before] = this.undone.get(`${actor} ${topic}`) ?? [];
    this.undone.delete(`${actor} ${topic}`);
    const cause = { ...given, order: before?.order ?? ++this.made, seen: Boolean(before) };
    const group =
      old ?? this.groups.find((one) => one.topic === topic && !one.closed && one.causes.length > 0);
    if (group) group.causes = [cause, ...group.causes].sort((one, other) => other.order - one.order);
    else this.groups.unshift({ topic, causes: [cause], closed: false, read: false });
  }

  remove(actor: string, topic?: string) {
    for (const group of this.groups) {
      const gone = group.causes.filter((one) => one.actor === actor && (!topic || one.topic === topic));
      group.causes = group.causes.filter((one) => !gone.includes(one));
      for (const cause of gone) if (cause.seen) this.undone.set(`${actor} ${cause.topic}`, [group, cause]);
    }
    if (!topic)
      for (const key of this.undone.keys()) if (key.startsWith(`${actor} `)) this.undone.delete(key);
  }

  see(groups: Group[], upTo = Infinity) {
    for (const group of groups) {
      for (const cause of group.causes) cause.seen ||= cause.order <= upTo;
      group.closed ||= group.causes.some(({ seen }) => seen);
    }
  }

  shows = ({ actor, via }: Cause) =>
    !this.muted.has(actor) &&
    !this.blocked.has(actor) &&
    !this.muted.has(via?.feed ?? "") &&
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
          const feed = pick(random, TAGS);
          const { id } = await feeds.post({
            author: actor,
            feeds: [feed],
            notify: [ME],
            replyTo: reply ? mine : null,
          });
          model.add({
            actor,
            topic: `${reply ? "reply" : "mention"} ${id}`,
            via: { id, followersOnly: false, feed },
          });
        },
        (actor) => {
          const target = random() < 0.25 ? pick(random, TAGS) : actor;
          return toggle(model.muted, target) ? feeds.mute(ME, target) : feeds.unmute(ME, target);
        },
        (actor) => feeds.updateAccount(actor, { private: toggle(model.private, actor) }),
        async (actor) => {
          if (model.blocked.has(actor)) return;
          await (toggle(model.followed, actor) ? feeds.follow(ME, actor) : feeds.unfollow(ME, actor));
        },
      ];
      const undoings: typeof steps = [
        async (actor) => {
          const causes = model.groups.flatMap(({ causes }) => causes).filter((one) => one.actor === actor);
          const cause = pick(random, causes);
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

      let earlier = { newer: (await feeds.notifications(ME)).newer, made: 0 };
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
          shown.map(({ topic, causes, read }) => {
            const actors = causes.filter(model.shows).map(({ actor }) => actor);
            const seen = causes.find(model.shows)?.seen;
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
        const now = { newer: first.newer, made: model.made };
        if (item && group && choice < 0.3) {
          await feeds.markRead(ME, [item.id]);
          model.see([group]);
          group.read = true;
        } else if (item && group && choice < 0.45) {
          await feeds.markSeen(ME, item.id);
          model.see(model.groups.slice(model.groups.indexOf(group)));
        } else if (choice < 0.75) {
          // The last round's cursor leaves out what has come since.
          const { newer, made } = choice < 0.55 ? now : earlier;
          await feeds.markSeen(ME, newer);
          model.see(model.groups, made);
        }
        earlier = now;
      }
    },
  );
});
