// One prepared query a page, on Fanline's own SQLite file.
import Database from "better-sqlite3";
import { listen, timelineServer } from "./baseline.js";
import { SQLITE_PRAGMAS, sqliteJoin } from "./join-query.js";
import { setting } from "./setting.js";

const database = new Database(setting("DATABASE"), { readonly: true });
for (const pragma of SQLITE_PRAGMAS) database.pragma(pragma);
const page = database.prepare<{ name: string }, string>(sqliteJoin()).pluck();

await listen(timelineServer((name) => page.all({ name })));
