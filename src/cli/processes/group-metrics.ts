import { type Family, groupFamilies } from "../../metrics/families.js";
import type { Scrape } from "../../metrics/scrape.js";
import { Totals } from "../../metrics/totals.js";
import { within } from "../../model/deadline.js";
import type { Child } from "./child.js";

/** Longer than a dependency that hangs can hold a child up, and shorter than Prometheus waits by default. */
const ANSWER_MS = 7_000;

/** One set of metrics for a parent and its children. */
export class GroupMetrics {
  deaths = 0;
  private readonly totals = new Totals();
  /** A child that is stuck is asked once, and not again at each scrape. */
  private readonly asked = new WeakMap<Child, Promise<Family[]>>();
  private scraping: Promise<Scrape> | undefined;

  constructor(
    private readonly children: ReadonlySet<Child>,
    private readonly wanted: number,
  ) {}

  /** Scrapes that overlap share one round, so that no older answer is counted after a newer one. */
  scrape(): Promise<Scrape> {
    this.scraping ??= this.gather().finally(() => {
      this.scraping = undefined;
    });
    return this.scraping;
  }

  private async gather(): Promise<Scrape> {
    const { collectRuntime, render } = await import("../../metrics/scrape.js");
    const serving = [...this.children].filter((child) => child.serving);
    const answers = await Promise.allSettled(
      serving.map(async (child) => this.totals.add(child, await within(ANSWER_MS, () => this.ask(child)))),
    );
    const gauges = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
    const own = this.totals.add(this, await collectRuntime());
    const group = groupFamilies(gauges.length, this.wanted, this.deaths);
    return render([...group, ...gauges.flat(), ...own, ...this.totals.families()]);
  }

  private ask(child: Child): Promise<Family[]> {
    const answer = this.asked.get(child) ?? child.link.ask("metrics").finally(() => this.asked.delete(child));
    this.asked.set(child, answer);
    return answer;
  }
}
