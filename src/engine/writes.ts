import { FanlineError } from "../model/errors.js";
import { type ParsedWrite, writeSchema } from "../model/inputs.js";
import { LIMITS } from "../model/limits.js";
import { compiledParser } from "../model/parse.js";
import { type ImportCounts, recordSchema } from "../model/records.js";
import { Stopwatch } from "../model/stopwatch.js";
import type { Actor } from "../model/types.js";
import type { Committer } from "./core/commit/committer.js";
import { type Caller, refsIn, requireWriteScope } from "./core/commit/permissions.js";
import type { Context } from "./core/parts.js";
import { visiblePosts } from "./core/reads/posts.js";
import type { Readers } from "./core/reads/readings.js";
import { audiencesOf } from "./core/rules/visibility.js";
import { batchOperation, mapIndexed } from "./features/batches/batch.js";
import type { Outcome } from "./features/posts/rows.js";
import { importOperation } from "./features/transfer/import-chunk.js";

/** A commit is shared, so no stopwatch times it. It checks a token's links with each audience of a post. */
const MS_PER_AUDIENCE = 0.03;

const parseWrite = compiledParser(writeSchema);
const parseRecord = compiledParser(recordSchema);

/** Every write. Each validates its own input, and, given the actor of a token, what that may do. */
export class Writes {
  constructor(
    private readonly context: Context,
    private readonly readers: Readers,
    private readonly committer: Committer,
  ) {}

  async one(write: unknown, actor?: Actor): Promise<Outcome> {
    if (actor) requireWriteScope(actor);
    try {
      return (await this.commit([parseWrite(write, "The request")], actor))[0] as Outcome;
    } catch (error) {
      throw error instanceof FanlineError && error.index !== undefined
        ? new FanlineError(error.code, error.message)
        : error;
    }
  }

  async batch(writes: unknown, actor?: Actor): Promise<Outcome[]> {
    if (actor) requireWriteScope(actor);
    if (!Array.isArray(writes)) throw new FanlineError("invalid_input", "writes must be an array");
    if (writes.length > LIMITS.writesPerBatch) {
      throw new FanlineError("invalid_input", `A batch holds at most ${LIMITS.writesPerBatch} writes`);
    }
    try {
      return await this.commit(
        mapIndexed(writes, (write) => parseWrite(write, "The write")),
        actor,
      );
    } catch (error) {
      if (!(error instanceof FanlineError) || error.index === undefined) throw error;
      throw new FanlineError(error.code, `writes[${error.index}]: ${error.message}`, { index: error.index });
    }
  }

  /** One transaction, all or none. An error's `index` is the record at fault. */
  async import(records: readonly unknown[]): Promise<ImportCounts> {
    return this.committer.commit(
      importOperation(mapIndexed(records, (record) => parseRecord(record, "The row"))),
    );
  }

  private async commit(writes: ParsedWrite[], actor: Actor | undefined): Promise<Outcome[]> {
    const stopwatch = Stopwatch.beginning;
    const caller = actor && (await this.callerOf(actor, writes));
    for (const { length } of caller?.audiences.values() ?? []) stopwatch?.charge(length * MS_PER_AUDIENCE);
    return this.committer.commit(batchOperation(writes, caller));
  }

  /** Audiences never change, so they can be read before the writers' lock is taken. Who is in them is decided under it. */
  private async callerOf(actor: Actor, writes: ParsedWrite[]): Promise<Caller> {
    const refs = writes.flatMap(refsIn);
    if (refs.length === 0) return { audiences: new Map(), ...actor };
    const audiences = await this.readers.read(undefined, async (reading) => {
      const posts = await visiblePosts(this.context, reading, refs);
      return reading.gather(
        (facts) => new Map(posts.map((post) => [post.id, audiencesOf(reading, post, facts)])),
      );
    });
    return { audiences, ...actor };
  }
}
