import { FanlineError, messageOf } from "../model/errors.js";

export type Token = string | (() => string | Promise<string>);

/** Keeps a callback's token until the server refuses it. Calls that need a new one at the same time share it. */
export class TokenSource {
  readonly #token: Token;
  #current: Promise<string> | undefined;

  constructor(token: Token) {
    this.#token = token;
  }

  get renewable(): boolean {
    return typeof this.#token === "function";
  }

  /** If `signal` aborts first, the callback is given up on, so one that hangs does not hold up later calls. */
  get(signal: AbortSignal): Promise<string> {
    this.#current ??= new Promise<string>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      this.#obtain().then(resolve, reject);
    }).catch((error: unknown) => {
      this.#current = undefined;
      throw error;
    });
    return this.#current;
  }

  /** Takes what `get` returned, so that a late refusal of an old token does not discard a new one. */
  discard(refused: Promise<string>): void {
    if (this.#current === refused) this.#current = undefined;
  }

  async #obtain(): Promise<string> {
    let token: unknown;
    try {
      token = typeof this.#token === "function" ? await this.#token() : this.#token;
    } catch (cause) {
      throw new FanlineError("unauthorized", `The token callback failed: ${messageOf(cause)}`, { cause });
    }
    // Checked here, because the error that `fetch` gives for a bad header quotes it.
    if (typeof token === "string" && /^[!-~]+$/.test(token.trim())) return token.trim();
    throw new FanlineError(
      "unauthorized",
      "token must be the admin key or a token, or a callback that gives one",
    );
  }
}
