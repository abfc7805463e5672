import Table from "cli-table3";

const EDGES = ["top", "bottom"].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]);
const RULES = [...EDGES, "left", "left-mid", "mid", "mid-mid", "right", "right-mid"];

/** Lines of plain columns, each as wide as a terminal shows its text. */
export function table(rows: string[][], alignments: Table.HorizontalAlignment[]): string[] {
  const drawn = new Table({
    chars: { ...Object.fromEntries(RULES.map((rule) => [rule, ""])), middle: "  " },
    style: { "padding-left": 0, "padding-right": 0, border: [] },
    colAligns: alignments,
  });
  drawn.push(...rows);
  return drawn
    .toString()
    .split("\n")
    .map((line) => line.trimEnd());
}
