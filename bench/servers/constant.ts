// The ceiling: Fastify with nothing to do, not even a key to check.
import Fastify from "fastify";
import { JSON_TYPE, listen, TIMELINE_ROUTE } from "./baseline.js";
import { setting } from "./setting.js";

const page = setting("FORM") === "bytes" ? Buffer.from(setting("PAGE")) : setting("PAGE");

await listen(
  Fastify().get(TIMELINE_ROUTE, (_, reply) => {
    reply.type(JSON_TYPE).send(page);
  }),
);
