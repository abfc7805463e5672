import { setTimeout as sleep } from "node:timers/promises";
import { waitUntil } from "../support/servers/process.js";
import { Community } from "./clients/community.js";
import { Gateway } from "./clients/gateway.js";
import type { Deployment } from "./deployment.js";

const COMMUNITIES = 3;
/** While a test only waits, traffic goes on at a pace that leaves the machine to the servers. */
const IDLE_PAUSE_MS = 750;
const POLL_MS = 25;
const MAX_ROUNDS = 10_000;

/** Concurrent clients, whose every page is audited. The seed fixes what they do, though not how it interleaves. */
export class Traffic {
  readonly communities: Community[];
  readonly gateway: Gateway;
  private readonly done: number[] = Array(COMMUNITIES).fill(0);
  private loops: Promise<unknown> | undefined;
  private running = false;
  private hurrying = false;
  private failure: unknown;

  constructor({ servers }: Deployment, seed: string) {
    this.gateway = new Gateway(servers);
    this.communities = this.done.map((_, at) => new Community(`${seed}/${at}`, this.gateway));
  }

  async each(work: (community: Community) => Promise<unknown>): Promise<void> {
    await Promise.all(this.communities.map(work));
  }

  start(): void {
    this.running = true;
    this.loops ??= Promise.all(this.communities.map((community, at) => this.loop(community, at)));
  }

  /** Resolves once every community has begun and finished this many more rounds. */
  async rounds(count = 8): Promise<void> {
    const goals = this.done.map((done) => done + count + 1);
    this.hurrying = true;
    await waitUntil(
      `${count} rounds of traffic`,
      () => this.failure || this.done.every((done, at) => done >= (goals[at] as number)),
    );
    this.hurrying = false;
    if (this.failure) throw this.failure;
  }

  /** Finishes the rounds in progress. It can be started again. */
  async stop(): Promise<void> {
    this.running = false;
    await this.loops;
    this.loops = undefined;
    if (this.failure) throw this.failure;
  }

  private async loop(community: Community, at: number): Promise<void> {
    try {
      for (let done = this.done[at] as number; this.running && done < MAX_ROUNDS; this.done[at] = ++done) {
        await community.round();
        for (let ms = 0; ms < IDLE_PAUSE_MS && this.running && !this.hurrying; ms += POLL_MS)
          await sleep(POLL_MS);
      }
    } catch (error) {
      this.failure ??= error;
      this.running = false;
    }
  }
}
