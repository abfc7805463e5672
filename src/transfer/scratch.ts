import { type Database, openDatabase } from "../model/sqlite.js";

/** Room for what an import has to remember. With no name, SQLite spills to a file that vanishes with the process. */
export function openScratch(schema: string): Database {
  const database = openDatabase("");
  database.exec(
    `pragma temp_store = file; pragma journal_mode = off; pragma cache_size = -32768; ${schema}; begin`,
  );
  return database;
}
