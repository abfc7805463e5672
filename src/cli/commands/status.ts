import { FanlineError } from "../../model/errors.js";
import type { Status } from "../../model/status.js";
import { type ReachOptions, withInboxes } from "../reach.js";
import type { Invocation } from "../setting-flags.js";
import { table } from "../table.js";
import { counted, print, printable } from "../terminal.js";

type Cell = string | number;

const show = (cell: Cell): string => cell.toLocaleString("en-US", { maximumFractionDigits: 1 });

/** Columns of numbers go to the right. Nothing is printed of a table with no rows. */
function section(heading: string[], rows: Cell[][]): string[] {
  if (!rows[0]) return [];
  const cells = [heading, ...rows].map((row) => row.map((cell) => printable(show(cell))));
  const alignments = rows[0].map((cell) => (typeof cell === "number" ? "right" : "left"));
  return ["", ...table(cells, alignments)];
}

function summary({ status, dependencies, backends, size, routing, totals, deadLetters }: Status): string[] {
  const parts = (["database", "cache", "queue"] as const).flatMap((part) =>
    backends[part] ? `${backends[part]} ${dependencies[part] ?? "up"}` : [],
  );
  const { strategy, threshold, overridden, effectiveThreshold } = routing;
  const lowered = effectiveThreshold < threshold ? `, lowered to ${show(effectiveThreshold)} by lag` : "";
  const [posts, reads] = [totals.postsPushed + totals.postsPulled, totals.inboxHits + totals.rebuilds];
  const stored = `${counted(size.accounts, "account")}, ${counted(size.changes, "change")}, ${counted(deadLetters, "dead letter")}`;
  return [
    `Status   ${status} (${parts.join(", ")})`,
    `Data     ${status === "down" ? "unknown" : stored}`,
    `Routing  ${strategy}, threshold ${show(threshold)}${overridden ? " (stored)" : ""}${lowered}`,
    `Posts    ${show(totals.postsPushed)} pushed, ${show(totals.postsPulled)} pulled, ${show(totals.inboxWrites / (posts || 1))} inbox writes each`,
    `Reads    ${show(reads)}, with ${counted(totals.rebuilds, "rebuild")} and ${counted(totals.storeFallbacks, "store fallback")}`,
  ];
}

function tables({ lanes, consumers, processes, heaviest }: Status): string[] {
  const backlogs = [
    ...Object.entries(lanes).map(([lane, each]) => ({ ...each, name: `${lane} fan-out` })),
    ...consumers,
  ];
  return [
    ...section(
      ["Queue", "Depth", "Lag (s)"],
      backlogs.map(({ name, depth, lagSeconds }) => [name, depth, lagSeconds]),
    ),
    ...section(
      ["Process", "Role", "Fans out", "Reads/min", "Streams", "Started"],
      processes.map((each) => [
        `${each.host}:${each.pid}`,
        each.role,
        each.fansOut ? "yes" : "no",
        each.readsPerMinute,
        each.openStreams,
        each.startedAt,
      ]),
    ),
    ...section(
      ["Author", "Followers", "Posts/min", "Route", "Reason"],
      heaviest.map((each) => [each.account, each.followers, each.postsPerMinute, each.route, each.reason]),
    ),
  ];
}

export async function run(invocation: Invocation<ReachOptions>): Promise<void> {
  const status = await withInboxes(invocation, (deployment) => deployment.status());
  if (invocation.options.json) await print(printable(JSON.stringify(status)));
  else await print(...summary(status), ...tables(status));
  if (status.status === "down") throw new FanlineError("unavailable", "The database cannot be reached.");
}
