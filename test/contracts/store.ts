import { afterEach, beforeEach, describe } from "vitest";
import type { Store } from "../../src/ports/store.js";
import { backlogContract, leaseContract } from "./store-coordination.js";
import { erasureContract } from "./store-erasures.js";
import type { Stores } from "./store-fixtures.js";
import { logContract } from "./store-log.js";
import { readContract } from "./store-reads.js";
import { threadContract } from "./store-threads.js";
import { writeContract } from "./store-writes.js";

/** Everything that the engine relies on in a store. `newDatabase` gives a way to open an empty one, any number of times. */
export function storeContract(newDatabase: () => () => Promise<Store>): void {
  const stores = {} as Stores;
  beforeEach(async () => {
    const open = newDatabase();
    stores.store = await open();
    stores.other = await open();
  });
  afterEach(() => Promise.all([stores.store.close(), stores.other.close()]));

  describe("writes", () => writeContract(stores));
  describe("log", () => logContract(stores));
  describe("reads", () => readContract(stores));
  describe("threads and reactions", () => threadContract(stores));
  describe("erasures", () => erasureContract(stores));
  describe("backlog", () => backlogContract(stores));
  describe("leases", () => leaseContract(stores));
}
