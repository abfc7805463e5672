import { type Command, Option } from "commander";
import { SHAPES } from "../workload/shapes.js";

export const DEFAULTS = {
  accounts: 5_000,
  follows: 40,
  activeShare: 0.25,
  readsPerPost: 10,
  requests: 2_000,
  rounds: 7,
  seed: 1,
};

export function describeSimulate(command: Command): void {
  const numeric = (flag: string, about: string, name: keyof typeof DEFAULTS): Command =>
    command.option(`${flag} <number>`, `${about} (default: ${DEFAULTS[name]})`, Number);
  command.argument("[file]", "Your follows, as import reads them; a graph is generated if left out");
  numeric("--accounts", "The size of a generated graph", "accounts");
  numeric("--follows", "How many each of its accounts follows, on average", "follows");
  command.addOption(
    new Option("--shape <shape>", "Its kind (default: broadcast)").choices(Object.keys(SHAPES)),
  );
  numeric("--active-share", "The share of accounts that read", "activeShare");
  numeric("--reads-per-post", "Timeline reads for each new post", "readsPerPost");
  numeric("--requests", "Requests in a round", "requests");
  numeric("--rounds", "More rounds tell smaller differences apart", "rounds");
  numeric("--seed", "Decides the graph and the traffic", "seed");
  command
    .option(
      "--thresholds <number,...>",
      "The thresholds to try (default: four that suit the graph)",
      (text) => text.split(",").map((item) => Number(item.trim() || Number.NaN)),
    )
    .option("--chart <file>", "Where to write the chart, as SVG", "fanline-simulation.svg")
    .option("--json", "Print the results as JSON");
}
