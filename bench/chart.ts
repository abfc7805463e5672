// Draws the ratios in files from `--json` against their targets: node --import tsx bench/chart.ts OUT.svg RUN.json...
import { readFile, writeFile } from "node:fs/promises";
import type { Report } from "./harness/report.js";

interface Run {
  machine: string;
  results: { name: string; ratios: Report["ratios"] }[];
}

const WIDTH = 880;
const ROW = 20;
const TOP = 84;
const PLOT = { left: 400, right: 700 };
/** The axis runs this many doublings either side of the target. */
const DOUBLINGS = 3;
const TICKS = ["≤ ⅛", "¼", "½", "target", "2×", "4×", "≥ 8×"];
const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

// It paints its own background, since a page's theme need not be the system's.
const STYLE = `
svg { --paper: #fff; --ink: #1f2328; --soft: #59636e; --grid: #d8dee4; --met: #0969da; --missed: #bc4c00 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --soft: #9198a1; --grid: #30363d; --met: #58a6ff; --missed: #f0883e }
}
rect { fill: var(--paper) }
text { font: 12px system-ui, sans-serif; fill: var(--ink) }
.head { font-weight: 600 } .title { font-size: 15px; font-weight: 600 } .soft { fill: var(--soft) }
line { stroke: var(--grid) } .target { stroke: var(--soft) }
.met { --mark: var(--met); --inside: var(--met) } .missed { --mark: var(--missed); --inside: var(--paper) }
g line { stroke: var(--mark); stroke-width: 2 } circle { stroke: var(--mark); stroke-width: 2; fill: var(--inside) }`;

function text(x: number, y: number, content: string, kind = "", anchor = "start"): string {
  const escaped = content.replace(/[<&]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${x}" y="${y + 4}" class="${kind}" text-anchor="${anchor}">${escaped}</text>`;
}

function xOf(margin: number): number {
  const doublings = Math.max(-DOUBLINGS, Math.min(DOUBLINGS, Math.log2(margin)));
  return Math.round(PLOT.left + ((PLOT.right - PLOT.left) * (doublings + DOUBLINGS)) / (2 * DOUBLINGS));
}

/** Further right is better, whichever way the target points. */
function row({ name, median, min, max, target, met }: Report["ratios"][number], y: number): string {
  if (!target) return "";
  const least = "atLeast" in target;
  const goal = least ? target.atLeast : target.atMost;
  const place = (value: number): number => xOf(least ? value / goal : goal / value);
  return [
    text(28, y, name),
    `<g class="${met ? "met" : "missed"}"><line x1="${place(min)}" x2="${place(max)}" y1="${y}" y2="${y}"/>`,
    `<circle cx="${place(median)}" cy="${y}" r="4"/></g>`,
    text(WIDTH - 90, y, `${NUMBER.format(median)}×`, "head", "end"),
    text(WIDTH - 16, y, `${least ? "≥" : "≤"} ${NUMBER.format(goal)}×`, "soft", "end"),
  ].join("");
}

function draw(runs: Run[]): string {
  const rows: string[] = [];
  const nextY = (): number => TOP + ROW * rows.length;
  // A later run of a benchmark replaces an earlier one.
  for (const [name, ratios] of new Map(
    runs.flatMap(({ results }) => results.map(({ name, ratios }) => [name, ratios] as const)),
  )) {
    const aimed = ratios.filter(({ target }) => target);
    if (aimed.length > 0) rows.push(text(16, nextY(), name, "head"));
    for (const ratio of aimed) rows.push(row(ratio, nextY()));
  }
  const bottom = nextY();
  const height = bottom + 30;
  const axis = TICKS.map((label, at) => {
    const x = xOf(2 ** (at - DOUBLINGS));
    const line = `<line class="${at === DOUBLINGS ? "target" : ""}" x1="${x}" x2="${x}" y1="${TOP - 8}" y2="${bottom - 8}"/>`;
    return line + text(x, TOP - 18, label, "soft", "middle");
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>Measured ratios against their targets</title><style>${STYLE}</style>`,
    `<rect width="${WIDTH}" height="${height}" rx="6"/>`,
    text(16, 20, "Measured ratios against their targets", "title"),
    text(
      16,
      40,
      "Further right is better. A filled dot meets its target and a hollow one misses it; a line is the range over the rounds.",
      "soft",
    ),
    text(WIDTH - 90, TOP - 18, "median", "soft", "end"),
    text(WIDTH - 16, TOP - 18, "target", "soft", "end"),
    ...axis,
    ...rows,
    text(16, bottom + 10, [...new Set(runs.map(({ machine }) => machine))].join("; "), "soft"),
    "</svg>\n",
  ].join("\n");
}

const [out, ...files] = process.argv.slice(2);
if (!out?.endsWith(".svg") || files.length === 0) {
  console.error("Usage: node --import tsx bench/chart.ts OUT.svg RUN.json...");
  process.exit(2);
}
await writeFile(
  out,
  draw(await Promise.all(files.map(async (file) => JSON.parse(await readFile(file, "utf8"))))),
);
