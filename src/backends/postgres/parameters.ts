/** A URL's query. What is not changed stays as it was written, since `pg` decodes some URLs in a way of its own. */
export class Parameters {
  #pairs: string[];

  constructor(query: string) {
    this.#pairs = query.split("&").filter(Boolean);
  }

  /** The last value counts, and an empty one is none. */
  get(name: string): string | undefined {
    return new URLSearchParams(this.toString()).getAll(name).at(-1) || undefined;
  }

  set(name: string, value: string): void {
    this.delete(name);
    this.#pairs.push(`${name}=${value.replace(/[%&#+ ]/g, encodeURIComponent)}`);
  }

  delete(...names: string[]): void {
    this.#pairs = this.#pairs.filter((pair) => !names.some((name) => pair.startsWith(`${name}=`)));
  }

  toString(): string {
    return this.#pairs.join("&");
  }
}
