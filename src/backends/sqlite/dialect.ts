import type { Dialect } from "../sql/driver.js";

const inList = (column: string, parameter: string): string =>
  `${column} in (select value from json_each(${parameter}))`;

export const SQLITE: Dialect = {
  name: "sqlite",
  table: (name) => name,
  inList,
  list: (values) => (typeof values[0] === "string" ? JSON.stringify(values) : `[${values.join()}]`),
  each: (parameter) => `json_each(${parameter})`,
  // A transaction takes the write lock when it begins.
  forUpdate: "",
  nowMs: "cast(unixepoch('subsec') * 1000 as integer)",
  incarnation: "''",
  // SQLite leaves each source's range at the first row that cannot make the limit, so it reads few rows.
  newestEntries: `
    select post_id from entries where ${inList("source", "$1")} and post_id < $2 order by post_id desc limit $3`,
  arrivingEntries: `
    select post_id, arrival from entries indexed by entries_arrival
    where ${inList("source", "$1")} and arrival > $2 and arrival <= $3 and arrival > 0 order by arrival limit $4`,
};
