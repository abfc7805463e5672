/** The reads that began between two settlements, and what has to wait for them. */
export interface Cohort {
  reads: number;
  release?: () => void;
}

/**
 * A read may have fetched its inbox just before a worker wrote to it. So a settled change is forgotten only when
 * every read that began before it was seen settled has finished.
 */
export class Linger {
  private current: Cohort = { reads: 0 };
  private readonly closed: Cohort[] = [];

  enter(): Cohort {
    this.current.reads++;
    return this.current;
  }

  leave(cohort: Cohort): void {
    if (--cohort.reads === 0 && cohort.release) this.releaseFinished();
  }

  afterCurrentReads(release: () => void): void {
    this.current.release = release;
    this.closed.push(this.current);
    this.current = { reads: 0 };
    this.releaseFinished();
  }

  private releaseFinished(): void {
    while (this.closed[0]?.reads === 0) this.closed.shift()?.release?.();
  }
}
