/** Few enough that the database works on one batch while this process takes in another. */
const KEYS_PER_LOAD = 256;

/**
 * Reads that were woken together miss together, so their keys go to the store in one query. A key never joins a batch
 * that has been sent. `load` is also given the promise that the batch's callers hold.
 */
export function inBatches<Key, Result>(
  load: (keys: readonly Key[], loading: Promise<Result>) => Promise<Result>,
): (key: Key) => Promise<Result> {
  let gathering: { keys: Key[]; loading: Promise<Result> } | undefined;
  return (key) => {
    if (!gathering || gathering.keys.length === KEYS_PER_LOAD) {
      const keys: Key[] = [];
      const loading: Promise<Result> = new Promise((begin) => process.nextTick(begin)).then(() => {
        if (gathering?.keys === keys) gathering = undefined;
        return load(keys, loading);
      });
      // A failure is for whoever needs a row to meet, and there may be nobody.
      loading.catch(() => {});
      gathering = { keys, loading };
    }
    gathering.keys.push(key);
    return gathering.loading;
  };
}
