// One prepared query a page, on Fanline's own SQLite file.
import { DatabaseSync } from "@photostructure/sqlite";
import { listen, timelineServer } from "./baseline.js";
import { SQLITE_PRAGMAS, sqliteJoin } from "./join-query.js";
import { setting } from "./setting.js";

const database = new DatabaseSync(setting("DATABASE"), {
  readOnly: true,
  returnArrays: true,
  timeout: 5_000,
});
for (const pragma of SQLITE_PRAGMAS) database.exec(`pragma ${pragma}`);
const page = database.prepare(sqliteJoin());
// A statement does not keep its database from being collected, and this does.
process.once("exit", () => database.close());

await listen(timelineServer((name) => page.all({ name }).map(([body]) => body)));
