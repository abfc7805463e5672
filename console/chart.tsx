import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import UPlot from "uplot";
import { moment, short } from "./format.js";
import type { Measure } from "./measures.js";
import type { Sample } from "./use-status.js";

const HEIGHT = 92;
const LEAST_SPAN_MS = 20_000;

/** Looked up at each draw, so that a chart follows a change between light and dark. */
function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A round number a little above the value, whose half is round too. */
function roundTop(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

function optionsFor(measure: Measure, onPoint: (at: number | undefined) => void): UPlot.Options {
  const top = (most: number | null): number =>
    measure.capped ? measure.leastTop : roundTop(Math.max(measure.leastTop, 1.05 * (most ?? 0)));
  return {
    width: 0,
    height: HEIGHT,
    padding: [8, 2, 8, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, sync: { key: "charts" } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { time: false, range: (_, first, last) => [Math.min(first, last - LEAST_SPAN_MS), last] },
      y: { range: (_, _least, most) => [0, top(most)] },
    },
    axes: [
      { show: false },
      {
        size: 32,
        gap: 5,
        font: "10px system-ui, sans-serif",
        stroke: () => colour("quiet"),
        ticks: { show: false },
        grid: { width: 1, stroke: () => colour("line") },
        splits: (_, _axis, _least, most) => [0, most / 2, most],
        values: (_, splits) => splits.map(short),
      },
    ],
    series: [
      {},
      ...measure.lines.map((line) => ({
        width: 1.75,
        points: { show: false },
        stroke: () => colour(line.colour),
        fill: ({ ctx, bbox }: UPlot): CanvasGradient => {
          const fade = ctx.createLinearGradient(0, bbox.top, 0, bbox.top + bbox.height);
          fade.addColorStop(0, `${colour(line.colour)}38`);
          fade.addColorStop(1, `${colour(line.colour)}04`);
          return fade;
        },
      })),
    ],
  };
}

interface Props {
  measure: Measure;
  /** The measure's place in each sample. */
  place: number;
  samples: Sample[];
}

export function Chart({ measure, place, samples }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | null>(null);
  const [pointedAt, setPointedAt] = useState<number>();

  useEffect(() => {
    const element = frame.current as HTMLDivElement;
    const made = new UPlot(optionsFor(measure, setPointedAt), undefined, element);
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    plot.current = made;
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [measure]);

  useEffect(() => {
    const lines = measure.lines.map((_, line) => samples.map(({ values }) => values[place]?.[line] ?? null));
    plot.current?.setData([samples.map(({ timeMs }) => timeMs), ...lines]);
  }, [measure, place, samples]);

  const shown = samples.at(pointedAt ?? -1);
  return (
    <figure class="card chart" aria-label={measure.title}>
      <figcaption title={measure.about}>
        {measure.title}
        {pointedAt !== undefined && shown && <time>{moment(shown.timeMs)}</time>}
      </figcaption>
      <dl>
        {measure.lines.map((line, at) => {
          const value = shown?.values[place]?.[at] ?? null;
          return (
            <div key={line.label}>
              <dt class={`key ${line.colour}`}>{line.label}</dt>
              <dd>{value === null ? "–" : measure.format(value)}</dd>
            </div>
          );
        })}
      </dl>
      <div class="plot" ref={frame} aria-hidden="true" />
    </figure>
  );
}
