/** Every error code, with the HTTP status that carries it. Codes are stable. */
export const ERROR_STATUS = {
  invalid_input: 400,
  invalid_cursor: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  gone: 410,
  too_large: 413,
  unsupported_media_type: 415,
  rate_limited: 429,
  internal: 500,
  invalid_setting: 500,
  incompatible_database: 500,
  unavailable: 503,
  overloaded: 503,
  closed: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export class FanlineError extends Error {
  override readonly name = "FanlineError";
  readonly code: ErrorCode;
  readonly status: number;
  /** Which write of a batch, or record of an import, was at fault. */
  readonly index: number | undefined;

  constructor(code: ErrorCode, detail: string, options: { cause?: unknown; index?: number } = {}) {
    super(detail, options.cause === undefined ? undefined : { cause: options.cause });
    this.code = code;
    this.status = ERROR_STATUS[code];
    this.index = options.index;
  }
}

export function refuse(detail: string): never {
  throw new FanlineError("invalid_input", detail);
}

export function refuseSetting(detail: string): never {
  throw new FanlineError("invalid_setting", detail);
}

/** An outage is waited out; any other failure is the fault of the work itself. */
export function isOutage(error: unknown): boolean {
  return error instanceof FanlineError && error.status === 503;
}

export function messageOf(error: unknown): string {
  // A host with several addresses fails with an error for each, and no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** Like `map`, but a failure says which item it was. */
export function mapIndexed<Item, Result>(items: readonly Item[], work: (item: Item) => Result): Result[] {
  return Array.from(items, (item, index) => {
    try {
      return work(item);
    } catch (error) {
      throw error instanceof FanlineError ? new FanlineError(error.code, error.message, { index }) : error;
    }
  });
}
