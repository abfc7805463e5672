import type { OutgoingHttpHeaders } from "node:http";
import type { FastifyReply } from "fastify";
import { Encoded, EncodedPage } from "../model/answer.js";
import { toUtf8, type Utf8 } from "../model/utf8.js";

const JSON_TYPE = "application/json; charset=utf-8";

/** Cursors need no escaping and the items are serialized already, so a page is a join of strings. */
function pageBytes({ items, next, newer, more, fields }: EncodedPage<unknown>): Utf8 {
  let json = '{"items":[';
  for (let at = 0; at < items.length; at++) json += at === 0 ? items[at] : `,${items[at]}`;
  json += `],"next":${next === null ? "null" : `"${next}"`},"newer":"${newer}"`;
  if (more !== undefined) json += `,"more":${more}`;
  return (fields ? `${json},${fields}}` : `${json}}`) as Utf8;
}

export function answerBytes(answer: unknown): Utf8 {
  if (answer instanceof EncodedPage) return pageBytes(answer);
  return answer instanceof Encoded ? answer.bytes : toUtf8(JSON.stringify(answer));
}

/** Goes past Fastify, which would encode the bytes as if they were text. Head and body go out in one write. */
export function sendJson(reply: FastifyReply, status: number, bytes: Utf8): void {
  const headers = reply.getHeaders() as OutgoingHttpHeaders;
  headers["content-type"] = JSON_TYPE;
  headers["content-length"] = bytes.length;
  const response = reply.hijack().raw.writeHead(status, headers);
  // Given the body, `end` would add an empty chunk, and so take Node's slower way to write several.
  response.cork();
  response.write(bytes, "latin1");
  response.uncork();
  response.end();
}
