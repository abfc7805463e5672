import type { AccountKey } from "../model/change.js";

export interface NotificationStore {
  /** Removes some of what an erased account received or caused, and gives whether there was any. */
  purge(account: AccountKey): Promise<boolean>;
}
