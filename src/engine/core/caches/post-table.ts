import { hashOf, type PostId } from "../../../model/post-id.js";
import type { PostRow } from "../../../ports/rows.js";
import { Generations } from "./generations.js";
import type { RowTable } from "./row-cache.js";

/**
 * Posts under a hash of their id, since a `Map` finds a small integer faster than a bigint. Two that
 * share a hash only put each other out.
 */
export class PostTable implements RowTable<PostId, PostRow> {
  private readonly rows: Generations<number, PostRow>;

  constructor(budgetBytes: number, bytesOf: (row: PostRow) => number) {
    this.rows = new Generations(budgetBytes, bytesOf);
  }

  get empty(): boolean {
    return this.rows.empty;
  }

  get(id: PostId): PostRow | undefined {
    const row = this.rows.get(hashOf(id));
    return row !== undefined && row.id === id ? row : undefined;
  }

  set(id: PostId, row: PostRow): void {
    this.rows.set(hashOf(id), row);
  }

  delete(id: PostId): void {
    this.rows.delete(hashOf(id));
  }

  clear(): void {
    this.rows.clear();
  }
}
