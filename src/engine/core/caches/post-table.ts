import { hashOf, type PostId } from "../../../model/post-id.js";
import { Generations } from "./generations.js";
import type { RowTable } from "./row-cache.js";

/**
 * Posts under a hash of their id, since a `Map` finds a small integer faster than a bigint. Two that
 * share a hash only put each other out.
 */
export class PostTable<Row extends { id: PostId }> implements RowTable<PostId, Row> {
  private readonly rows: Generations<number, Row>;

  constructor(budgetBytes: number, bytesOf: (row: Row) => number) {
    this.rows = new Generations(budgetBytes, bytesOf);
  }

  get empty(): boolean {
    return this.rows.empty;
  }

  get(id: PostId): Row | undefined {
    const row = this.rows.get(hashOf(id));
    return row !== undefined && row.id === id ? row : undefined;
  }

  set(id: PostId, row: Row): void {
    this.rows.set(hashOf(id), row);
  }

  delete(id: PostId): void {
    this.rows.delete(hashOf(id));
  }

  clear(): void {
    this.rows.clear();
  }
}
