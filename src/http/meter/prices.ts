const MB = 1024 * 1024;

/** In milliseconds: the work that a call causes outside its own turns, where no stopwatch sees it. */
export const PRICES = {
  /** Taking a request and answering it, and its share of a look at the log. It covers a warm page too. */
  call: 0.25,
  /** Making an error, or losing a connection. */
  failure: 1,
  /** A stream has a connection to itself. */
  stream: 1,
  /** A write's share of a group commit. */
  write: 0.1,
  /** A change that is no write, such as a mark on notifications, has a commit to itself. */
  commit: 5,
  sentByte: 2 / MB,
  /** A write answers with the posts that it stored. An edit rewrites its whole post, however little it changes. */
  storedByte: 40 / MB,
  bodyByte: 20 / MB,
  /** No JSON takes longer than this to parse, unless the process is made to wait. */
  slowestParsedByte: 200 / MB,
} as const;

export function priceOfBody(bytes: number, parsingMs: number): number {
  return bytes * PRICES.bodyByte + Math.min(parsingMs, bytes * PRICES.slowestParsedByte);
}
