import { cell, conditions, MEASURES, type Measure } from "./report.js";
import type { Simulation } from "./simulate.js";

const COLUMNS = 3;
const PANEL_WIDTH = 330;
const LABEL_WIDTH = 104;
const BAR_WIDTH = 136;
const ROW_HEIGHT = 24;
const MARGIN = 28;
const HEADER_HEIGHT = 104;
const LINE_CHARACTERS = 130;

const STYLE = `
  svg { --paper: #fff; --ink: #1c2330; --faint: #5c6675; --bar: #b4bdca; --best: #2563eb }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #12161d; --ink: #e8ecf2; --faint: #9aa5b4; --bar: #4a5566; --best: #6ea0ff }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink) }
  .title { font-size: 20px; font-weight: 600 }
  .heading { font-weight: 600 }
  .faint { fill: var(--faint); font-weight: 400 }`;

function panel({ results, recommendation }: Simulation, measure: Measure): string {
  const largest = Math.max(...results.map(measure.of)) || 1;
  const cheap = [recommendation.cheapest, ...recommendation.withinNoise];
  const rows = results.map((result, row) => {
    const y = 14 + row * ROW_HEIGHT;
    const width = Math.round((BAR_WIDTH * measure.of(result)) / largest);
    const colour = cheap.includes(result.name) ? "best" : "bar";
    return `<text y="${y + 13}" class="faint">${result.name}</text>
<rect x="${LABEL_WIDTH}" y="${y}" width="${width}" height="16" rx="2" style="fill: var(--${colour})"/>
<text x="${LABEL_WIDTH + width + 6}" y="${y + 13}">${cell(measure, result)}</text>`;
  });
  return `<text class="heading">${measure.title} <tspan class="faint">${measure.unit}</tspan></text>\n${rows.join("\n")}`;
}

/**
 * A panel of bars for each measure. It holds figures and fixed words only, never a name from the graph.
 * A chart library that runs without a browser would add 10 MB or more to every install.
 */
export function chart(simulation: Simulation): string {
  const panelHeight = 50 + simulation.results.length * ROW_HEIGHT;
  const footerY = HEADER_HEIGHT + Math.ceil(MEASURES.length / COLUMNS) * panelHeight;
  const footer = [
    ...(simulation.recommendation.text.match(new RegExp(`\\S.{0,${LINE_CHARACTERS}}(?= |$)`, "g")) ?? []),
    "Blue marks the least CPU, and whatever is within noise of it. Shorter bars are better.",
  ];
  const [width, height] = [2 * MARGIN + COLUMNS * PANEL_WIDTH, footerY + footer.length * 20 + 4];
  const panels = MEASURES.map((measure, at) => {
    const [x, y] = [
      MARGIN + (at % COLUMNS) * PANEL_WIDTH,
      HEADER_HEIGHT + Math.floor(at / COLUMNS) * panelHeight,
    ];
    return `<g transform="translate(${x} ${y})">${panel(simulation, measure)}</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>Push, pull and hybrid compared</title>
<style>${STYLE}</style>
<rect width="100%" height="100%" style="fill: var(--paper)"/>
<text x="${MARGIN}" y="40" class="title">Push, pull and hybrid compared</text>
<text x="${MARGIN}" y="64" class="faint">${conditions(simulation).join(" ")}</text>
${panels.join("\n")}
${footer.map((line, at) => `<text x="${MARGIN}" y="${footerY + at * 20}">${line}</text>`).join("\n")}
</svg>
`;
}
