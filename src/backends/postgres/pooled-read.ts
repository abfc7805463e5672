// Behind a pooler, each transaction may reach another backend, or even another server, so nothing can be set or
// checked once for the session. A read takes its settings along instead, in the same packet and the same
// implicit transaction. They cost no round trip, and they end with it.
import pg from "pg";
import type { Value } from "../sql/driver.js";
import { STATEMENT_TIMEOUT_MS } from "./settings.js";

/** Fails on a standby, where this function cannot be called. Plain SQL has no other way to raise an error. */
export const NOT_ON_STANDBY = "case when pg_is_in_recovery() then pg_current_wal_lsn() end";

const PRELUDE = `select set_config('statement_timeout', '${STATEMENT_TIMEOUT_MS}', true),
  set_config('jit', 'off', true), ${NOT_ON_STANDBY}`;

/** Gives the prelude's result, and then the statement's. */
export function pooledRead(client: pg.ClientBase, text: string, values: Value[]): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const config = { text, values, rowMode: "array", queryMode: "extended" };
    const query = new pg.Query(config, (error, results) => (error ? reject(error) : resolve(results)));
    const submit = query.submit.bind(query);
    query.submit = (wire) => {
      wire.stream.cork();
      // No Sync follows these, so the transaction goes on into the statement.
      wire.parse({ name: "", text: PRELUDE, types: [] }, true);
      wire.bind({}, true);
      wire.describe({ type: "P" }, true);
      wire.execute({}, true);
      submit(wire);
      wire.stream.uncork();
    };
    client.query(query);
  });
}
