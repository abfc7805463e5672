import { fieldsOfAlias } from "../../../model/alias.js";
import type { AccountKey, Change, Position } from "../../../model/change.js";
import type { FeedEvent } from "../../../model/event.js";
import type { Commit, Store } from "../../../ports/store.js";
import { accountsByKey } from "../../core/reads/accounts.js";

type Envelope = Pick<FeedEvent, "version" | "id" | "position" | "time">;

/** The log holds keys, and names are looked up as events are sent. So an erased account's events are never sent. */
interface Names {
  account(key: AccountKey): string | undefined;
  erased(key: AccountKey): string | undefined;
  externalId(post: string): { externalId?: string };
}

function envelope(position: Position, timeMs: number): Envelope {
  // A restored database uses positions again, so the time is part of the id.
  return { version: 1, id: `${position}-${timeMs}`, position, time: new Date(timeMs).toISOString() };
}

/** Undefined for imports and the engine's own bookkeeping, which make no events. */
function fieldsOf(change: Change, names: Names): Record<string, string | undefined> | undefined {
  switch (change.kind) {
    case "post.created":
    case "post.edited":
    case "post.deleted": {
      const author = "sources" in change ? change.sources[0]?.key : change.carriers[0];
      return {
        author: names.account(author as AccountKey),
        postId: change.id,
        ...names.externalId(change.id),
      };
    }
    case "follow.created":
    case "follow.deleted":
    case "request.created":
    case "request.deleted":
      return { follower: names.account(change.reader), followee: names.account(change.source) };
    case "mute.created":
    case "mute.deleted":
    case "block.created":
    case "block.deleted":
      return { account: names.account(change.reader), target: names.account(change.source) };
    case "reaction.created":
    case "reaction.deleted":
      return { account: names.account(change.account), postId: change.id, kind: change.reaction };
    case "account.updated":
      return { account: names.account(change.account) };
    case "account.erased":
      return { account: names.erased(change.account) };
    default:
      return undefined;
  }
}

async function loadNames(store: Store, changes: readonly Change[]): Promise<Names> {
  const { posts, erasures } = store;
  const [keys, erasedKeys, ids]: [AccountKey[], AccountKey[], bigint[]] = [[], [], []];
  // A dry run finds what the real one will ask for.
  const noting: Names = {
    account: (key) => void keys.push(key),
    erased: (key) => void erasedKeys.push(key),
    externalId(post) {
      ids.push(BigInt(post));
      return {};
    },
  };
  for (const change of changes) fieldsOf(change, noting);
  const aliases = new Map(ids.length > 0 ? await posts.aliases(ids) : []);
  const accounts = await accountsByKey(store, keys);
  const erased = new Map((await erasures.byAccount(erasedKeys)).map((row) => [row.account, row.name]));
  return {
    account: (key) => accounts.get(key)?.name,
    erased: (key) => erased.get(key),
    externalId(post) {
      const { externalId } = fieldsOfAlias(aliases.get(BigInt(post)) ?? null);
      return externalId === undefined ? {} : { externalId };
    },
  };
}

export async function toEvents(store: Store, commits: readonly Commit[]): Promise<FeedEvent[]> {
  const names = await loadNames(
    store,
    commits.flatMap(({ changes }) => changes),
  );
  return commits.flatMap(({ changes, timeMs }) =>
    changes.flatMap((change) => {
      const fields = fieldsOf(change, names);
      if (!fields || Object.values(fields).includes(undefined)) return [];
      return { ...envelope(change.position, timeMs), type: change.kind, ...fields } as FeedEvent;
    }),
  );
}

export function lostBefore({ changes, position, timeMs }: Commit): FeedEvent {
  const common = envelope(changes[0]?.position ?? position, timeMs);
  return { ...common, id: `${common.id}-lost`, type: "events.lost" };
}
