import type { Backlog, Leases } from "../../ports/coordination.js";
import type { Monitoring } from "../../ports/monitoring.js";
import type {
  AccountReader,
  CatchUp,
  ChangeLog,
  DumpChunk,
  Erasures,
  PostReader,
  ReactionReader,
  Store,
} from "../../ports/store.js";
import type { WriteTransaction } from "../../ports/write-transaction.js";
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
export class SqlStore implements Store {
  readonly log: ChangeLog;
  readonly accounts: AccountReader;
  readonly posts: PostReader;
  readonly reactions: ReactionReader;
  readonly erasures: Erasures;
  readonly backlog: Backlog;
  readonly leases: Leases;
  readonly monitoring: Monitoring;
  readonly catchUp: CatchUp;
  private readonly reserved: Driver;

  constructor(private readonly driver: Driver) {
    const select = new Selector(driver, driver.dialect);
    this.log = changeLog(driver);
    this.accounts = accountReader(select);
    this.posts = postReader(driver);
    this.reactions = reactionReader(select);
    this.erasures = sqlErasures(driver);
    this.backlog = sqlBacklog(driver);
    this.leases = sqlLeases(driver);
    this.monitoring = sqlMonitoring(driver);
    const reserved = driver.reserved ?? driver;
    this.reserved = reserved;
    this.catchUp = {
      log: changeLog(reserved),
      backlog: sqlBacklog(reserved),
      erasures: sqlErasures(reserved),
    };
  }

  write<Result>(work: (transaction: WriteTransaction) => Promise<Result>): Promise<Result> {
    return this.reserved.transaction(async (session) => work(await beginWrite(session, this.driver.dialect)));
  }

  dump(): AsyncIterable<DumpChunk> {
    return dump(this.driver);
  }

  close(): Promise<void> {
    return this.driver.close();
  }
}
