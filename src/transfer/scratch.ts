import Database from "better-sqlite3";

/** Room for what an import has to remember. With no name, SQLite spills to a file that vanishes with the process. */
export function openScratch(schema: string): Database.Database {
  return new Database("").exec(
    `pragma temp_store = file; pragma journal_mode = off; pragma cache_size = -32768; ${schema}; begin`,
  );
}
