import { FanlineError } from "./errors.js";

/** How many arguments each method takes, of those whose last is no object of options that would be checked. */
const ARGUMENTS = {
  ...{ post: 1, editPost: 2, deletePost: 1, react: 3, unreact: 3, batch: 1, explain: 2 },
  ...{ unfollow: 2, approve: 2, removeFollower: 2, mute: 2, unmute: 2, block: 2, unblock: 2 },
  ...{ updateAccount: 2, erase: 1, createToken: 1, markSeen: 2, markRead: 2 },
  ...{ status: 0, pin: 2, unpin: 1, setThreshold: 1, resetThreshold: 0, setDefaultPrivate: 1 },
  ...{ warm: 1, replayDeadLetters: 1, unsubscribe: 1, stats: 0, readiness: 0 },
};

type Method = (...given: unknown[]) => Promise<unknown>;

/** `map` and its like pass an index and an array, which are no options. */
function firstOptionIn(extra: unknown[]): string | undefined {
  const objects = extra.filter(
    (value) => typeof value === "object" && value !== null && !Array.isArray(value),
  );
  return objects.flatMap((value) => Object.keys(value as object))[0];
}

/** Has the methods that take no options refuse any. `deletePost(post, { viewer })` must not look as if it checked. */
export function refusingOptions<Api extends object>(api: Api): Api {
  const methods = api as Record<string, Method | undefined>;
  for (const [name, count] of Object.entries(ARGUMENTS)) {
    const method = methods[name];
    if (!method) continue;
    methods[name] = (...given) => {
      const option = given.length > count ? firstOptionIn(given.slice(count)) : undefined;
      if (option === undefined) return method(...given);
      const detail = `${name} takes no options, and so has no field ${JSON.stringify(option.slice(0, 64))}`;
      return Promise.reject(new FanlineError("invalid_input", detail));
    };
  }
  return api;
}
