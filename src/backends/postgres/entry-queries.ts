// The first N entries of many sources, without reading N from each.
//
// A first pass samples the first few entries of every source, with one index probe each. The Nth of the
// sample is a cutoff that no wanted entry lies beyond. A second pass reads only the sources that reach it,
// and only that far.
//
// Lists and limits are wrapped in subselects to hide them from the planner. It then always walks the index in
// order, where statistics about the average source could make it fetch and sort all of a prolific one.

interface Walk {
  entries: string;
  columns: string;
  key: string;
  direction: "asc" | "desc";
  range: string;
  limit: string;
}

/** The sample is about this many times the size of the result. */
const OVERSAMPLING = 2;

export function newestEntries(entries: string): string {
  return firstEntries({
    entries,
    columns: "post_id",
    key: "post_id",
    direction: "desc",
    range: "post_id < (select $2::bigint)",
    limit: "$3::integer",
  });
}

export function arrivingEntries(entries: string): string {
  return firstEntries({
    entries,
    columns: "post_id, arrival",
    key: "arrival",
    direction: "asc",
    // The first condition is that of the partial index.
    range: "arrival > 0 and arrival > (select $2::bigint) and arrival <= (select $3::bigint)",
    limit: "$4::integer",
  });
}

function firstEntries({ entries, columns, key, direction, range, limit }: Walk): string {
  const [reaches, end] = direction === "desc" ? [">=", "0"] : ["<=", String(2n ** 63n - 1n)];
  const withinCutoff = `${reaches} (select ${key} from cutoff)`;
  return `
    with sample as materialized (
      select wanted.source, array(
        select ${key} from ${entries} entry
        where entry.source = wanted.source and ${range}
        order by ${key} ${direction}
        limit (select 1 + ${OVERSAMPLING} * ${limit} / greatest(cardinality($1::integer[]), 1))
      ) as keys
      from unnest((select $1::integer[])) wanted (source)
    ),
    cutoff as materialized (
      select coalesce((
        select unnest(keys) from sample order by 1 ${direction} offset (select greatest(${limit} - 1, 0)) limit 1
      ), ${end}) as ${key}
    )
    select ${columns}
    from sample, lateral (
      select ${columns} from ${entries} entry
      where entry.source = sample.source and ${range} and ${key} ${withinCutoff}
      order by ${key} ${direction}
      limit (select ${limit})
    ) found
    where keys[1] ${withinCutoff}
    order by ${key} ${direction}
    limit (select ${limit})`;
}
