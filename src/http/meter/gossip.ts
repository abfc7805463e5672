// Makes the limits on work and on calls in flight hold across a server's processes, with no read waiting for another
// process. Each tells the rest, in batches, what its accounts have spent and what they hold. So an account can overshoot
// for as long as one batch takes, and then owes that work everywhere.
import { type AccountCalls, type Held, isAny } from "./account-calls.js";
import type { Spending } from "./allowance.js";

const TELL_EVERY_MS = 50;
/** A process repeats what it holds in every batch. One that is silent for this long has died, or is stuck. */
const BELIEVE_FOR_MS = 1_000;

export interface Usage {
  account: string;
  /** Since the account was last mentioned with some. */
  spent?: Spending;
  /** At this moment. */
  held?: Held;
}

export interface Grapevine {
  tell(batch: Usage[]): void;
  listen(hear: (sender: number, batch: Usage[]) => void): void;
}

export class Gossip {
  /** The accounts that may have something to tell of. */
  private readonly watched = new Set<string>();
  /** Each other process's last batch. */
  private readonly heard = new Map<number, { batch: Usage[]; atMs: number }>();
  private toldAny = false;

  constructor(
    private readonly grapevine: Grapevine,
    private readonly accountOf: (name: string) => AccountCalls,
  ) {
    grapevine.listen((sender, batch) => this.hear(sender, batch));
    setInterval(() => {
      this.tell();
      for (const [sender, { atMs }] of this.heard)
        if (performance.now() - atMs > BELIEVE_FOR_MS) this.forget(sender);
    }, TELL_EVERY_MS).unref();
  }

  watch(name: string): void {
    this.watched.add(name);
  }

  private tell(): void {
    const batch: Usage[] = [];
    for (const name of this.watched) {
      const account = this.accountOf(name);
      const [spent, held] = [account.tell(), account.held()];
      if (isAny(held)) batch.push({ account: name, spent, held });
      else {
        if (spent) batch.push({ account: name, spent });
        this.watched.delete(name);
      }
    }
    // One empty batch says that nothing is held any more.
    if (batch.length > 0 || this.toldAny) this.grapevine.tell(batch);
    this.toldAny = batch.length > 0;
  }

  private hear(sender: number, batch: Usage[]): void {
    const atMs = performance.now();
    this.forget(sender);
    this.heard.set(sender, { batch, atMs });
    for (const { account: name, spent, held } of batch) {
      const account = this.accountOf(name);
      if (spent) account.hear(spent, atMs);
      if (held) account.countElsewhere(held, 1);
    }
  }

  private forget(sender: number): void {
    for (const { account, held } of this.heard.get(sender)?.batch ?? [])
      if (held) this.accountOf(account).countElsewhere(held, -1);
    this.heard.delete(sender);
  }
}
