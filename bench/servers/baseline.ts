import { timingSafeEqual } from "node:crypto";
import Fastify, { type FastifyInstance } from "fastify";
import { setting } from "./setting.js";

export const TIMELINE_ROUTE = "/v1/accounts/:id/timeline";
export const JSON_TYPE = "application/json; charset=utf-8";

/** Serves pages to the holder of the key. Posts are kept serialized, so no baseline pays to parse them. */
export function timelineServer(posts: (account: string) => string[] | Promise<string[]>): FastifyInstance {
  const expected = Buffer.from(`Bearer ${setting("KEY")}`);
  return Fastify()
    .addHook("onRequest", (request, reply, done) => {
      const given = Buffer.from(request.headers.authorization ?? "");
      if (given.length === expected.length && timingSafeEqual(given, expected)) done();
      else reply.code(401).send();
    })
    .get<{ Params: { id: string } }>(TIMELINE_ROUTE, async (request, reply) => {
      reply.type(JSON_TYPE);
      return `{"items":[${(await posts(request.params.id)).join()}]}`;
    });
}

export async function listen(app: FastifyInstance): Promise<void> {
  await app.listen({ host: "127.0.0.1", port: Number(setting("PORT")) });
}
