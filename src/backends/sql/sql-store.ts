import type { Store } from "../../ports/store.js";
import { accountReader } from "./accounts.js";
import { sqlBacklog } from "./backlog.js";
import type { Driver } from "./driver.js";
import { dump } from "./dump.js";
import { sqlErasures } from "./erasures.js";
import { sqlLeases } from "./leases.js";
import { changeLog } from "./log.js";
import { sqlMonitoring } from "./monitoring.js";
import { postReader } from "./posts.js";
import { reactionReader } from "./reactions.js";
import { Selector } from "./select.js";
import { beginWrite } from "./write-transaction.js";

/** The store on any SQL database whose schema is up to date. */
export function sqlStore(driver: Driver): Store {
  const select = new Selector(driver, driver.dialect);
  const { reserved = driver } = driver;
  return {
    log: changeLog(driver),
    accounts: accountReader(select),
    posts: postReader(driver),
    reactions: reactionReader(select),
    erasures: sqlErasures(driver),
    backlog: sqlBacklog(driver),
    leases: sqlLeases(driver),
    monitoring: sqlMonitoring(driver),
    catchUp: { log: changeLog(reserved), backlog: sqlBacklog(reserved), erasures: sqlErasures(reserved) },
    write: (work) => reserved.transaction(async (session) => work(await beginWrite(session, driver.dialect))),
    dump: () => dump(driver),
    close: () => driver.close(),
  };
}
