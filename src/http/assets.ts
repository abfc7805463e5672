import type { FastifyInstance } from "fastify";

/** By path. Some are made and not read, so a static file server would not do. */
export type Assets = Record<string, [type: string, load: () => string | Promise<string>]>;

/** Serves text that anyone may fetch, each loaded at its first request. */
export function mountAssets(app: FastifyInstance, assets: Assets, headers: Record<string, string>): void {
  for (const [path, [type, load]] of Object.entries(assets)) {
    let body: string | undefined;
    app.get(path, async (_request, reply) => {
      body ??= await load();
      return reply.type(`${type}; charset=utf-8`).headers(headers).send(body);
    });
  }
}
