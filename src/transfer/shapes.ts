import { isNever, looksLikeTime } from "./times.js";

/** What one value looks like. A `token` is a long id, such as a UUID. A `word` may be two or three. */
export type Shape =
  "empty" | "flag" | "integer" | "decimal" | "time" | "address" | "token" | "word" | "prose" | "structure";

const EMPTY = /^(?:|\\N|null|none|nil|nan|nat|n\/?a|-|\[\]|\{\})$/i;
/** Data frames write integers as 7.0 where a column has gaps. */
const INTEGER = /^[-+]?\d+(?:\.0+)?$/;
const DECIMAL = /^[-+]?(?:\d[\d,. ]*|\.\d+)(?:e[-+]?\d+|[km%])?$/i;
/** Of a page, a mailbox, a file or a host. */
const ADDRESS = /^(?:\w+:\/\/\S+|@?[^\s@]+@[^\s@]+|\S*\/[^\s/]+\.\w{2,4}|\S+\.(?:jpe?g|png|gif|webp|mp4))$/i;
const WORD = /^[^\s!?]+(?: [^\s.!?]+){0,2}$/;
const LONGEST_WORD = 32;
const LONGEST_ADDRESS = 512;

/** Of a value with no spaces around it. */
export function shapeOf(text: string): Shape {
  if (INTEGER.test(text)) return "integer";
  if (EMPTY.test(text)) return "empty";
  if (looksLikeTime(text)) return isNever(text) ? "empty" : "time";
  if (/^(?:true|false|yes|no|t|f|y|n)$/i.test(text)) return "flag";
  if (/^(?:\{.*\}|\[["'{\d].*\])$/s.test(text)) return "structure";
  if (text.length > LONGEST_ADDRESS) return "prose";
  if (DECIMAL.test(text)) return "decimal";
  if (ADDRESS.test(text)) return "address";
  if (text.length >= 12 && /^\S+$/.test(text) && /\d.*\d/.test(text)) return "token";
  return text.length <= LONGEST_WORD && WORD.test(text) ? "word" : "prose";
}

/** Whether a heading could look like this. */
export function isWordy(shape: Shape): boolean {
  return shape === "word" || shape === "prose";
}
