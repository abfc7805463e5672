import { setTimeout as sleep } from "node:timers/promises";
import { FanlineError } from "../../src/client/index.js";
import { waitUntil } from "../support/servers/process.js";
import { type Call, Community } from "./community.js";
import type { Deployment, FanlineProcess } from "./deployment.js";

const COMMUNITIES = 3;
const RETRY_MS = 50;
const MAX_TRIES = 1_200;
/** While a test only waits, traffic goes on at a pace that leaves the machine to the servers. */
const IDLE_PAUSE_MS = 250;
const MAX_ROUNDS = 10_000;

/** Concurrent clients, whose every page is audited. The seed fixes what they do, though not how it interleaves. */
export class Traffic {
  readonly communities: Community[];
  /** The calls that were answered 503, or not at all, and so were repeated. Any other error fails the test. */
  readonly refusals: string[] = [];
  private readonly done: number[] = Array(COMMUNITIES).fill(0);
  private loops: Promise<unknown> | undefined;
  private running = false;
  private hurrying = false;
  private failure: unknown;

  constructor(
    private readonly deployment: Deployment,
    seed: string,
  ) {
    this.communities = this.done.map((_, at) => new Community(`${seed}/${at}`, this.call));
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
        if (!this.hurrying) await sleep(IDLE_PAUSE_MS);
      }
    } catch (error) {
      this.failure ??= error;
      this.running = false;
    }
  }

  /** Like a load balancer, it goes on to the next server after a failure. */
  private readonly call: Call = async (first, call) => {
    const { servers } = this.deployment;
    for (let tries = 0; ; tries++) {
      try {
        return await call((servers[(first + tries) % servers.length] as FanlineProcess).client);
      } catch (error) {
        if (!(error instanceof FanlineError) || error.status !== 503 || tries === MAX_TRIES) throw error;
        this.refusals.push(error.message);
        await sleep(RETRY_MS);
      }
    }
  };
}
