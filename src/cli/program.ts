import { createRequire } from "node:module";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { LIMITS } from "../model/limits.js";
import { describePlan } from "../plan/flags.js";
import { SETTING_NAMES, type SettingName } from "../settings/definitions.js";
import { describeSimulate } from "../simulate/flags.js";
import { IMPORT_KINDS } from "../transfer/kinds.js";
import { addReadingFlags, commaSeparated } from "./reading-flags.js";
import { addSettingFlags, type Invocation, invocationOf } from "./setting-flags.js";

const DATABASE: readonly SettingName[] = ["dataDir", "databaseUrl", "databaseSchema"];

type Load = () => Promise<{ run(invocation: Invocation<never>, ...operands: never[]): Promise<void> }>;

/** A command's code is loaded only when it runs, so that help and mistakes are answered at once. */
function define(parent: Command, usage: string, about: string, load: Load, listed = DATABASE): Command {
  const command = parent.command(usage, { isDefault: usage === "list" }).description(about);
  addSettingFlags(command, listed);
  return command.action(async () => {
    const invocation = invocationOf<never>(command);
    await (await load()).run(invocation, ...(command.processedArgs as never[]));
  });
}

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

function addOperatorCommands(program: Command): void {
  const asking = (usage: string, about: string, load: Load): Command =>
    define(program, usage, about, load, [...DATABASE, "redisUrl", "host", "port", "adminKey"]).option(
      "--url <url>",
      "The server to ask (default: the one at --host and --port; with Redis, none)",
    );
  const json = ["--json", "Print JSON"] as const;

  asking("status", "Show the whole deployment", () => import("./commands/status.js")).option(...json);
  asking(
    "explain <account> <post>",
    "Say why a post is or is not in a timeline",
    () => import("./commands/explain.js"),
  ).option(...json);
  asking(
    "verify [account...]",
    "Compare cached timelines with the database",
    () => import("./commands/verify.js"),
  )
    .option("--sample <number>", "Check this many accounts, drawn at random, and not all", wholeNumber)
    .option("--repair", "Drop the cached timelines that are wrong")
    .option(...json);
  asking("warm <account...>", "Build inboxes ahead of their first read", () => import("./commands/warm.js"));

  define(
    program,
    "pin <account>",
    "Fix the route of an account's posts",
    () => import("./commands/pin.js"),
  ).addArgument(new Argument("<route>").choices(["push", "pull"]));
  define(program, "unpin <account>", "Let the policy route them again", () => import("./commands/pin.js"));
  define(
    program,
    "threshold",
    "Change the threshold, with no restart",
    () => import("./commands/threshold.js"),
  ).argument("<followers>", "A whole number, or reset to go back to the setting", (text) =>
    text === "reset" ? text : wholeNumber(text),
  );
  define(
    program,
    "default-private",
    "Set whether new accounts start private",
    () => import("./commands/default-private.js"),
  ).addArgument(new Argument("<value>").choices(["true", "false"]));
}

export function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const program = new Command("fanline")
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .configureOutput({
      // An unknown flag is echoed without its value, which may be a password.
      outputError: (text, write) =>
        write(text.replace(/^error:/, "fanline:").replace(/(unknown option '[^=]*)=.*'/, "$1'")),
    });

  define(program, "serve", "Run the HTTP server", () => import("./commands/serve.js"), SETTING_NAMES);
  define(program, "worker", "Run fan-out, with no API", () => import("./commands/worker.js"), SETTING_NAMES);
  define(program, "migrate", "Create or upgrade the database", () => import("./commands/migrate.js"));

  const importing = define(program, "import", "Add the rows of a file", () => import("./commands/import.js"))
    .addArgument(new Argument("<kind>", "What the rows are; all reads an export").choices(IMPORT_KINDS))
    .argument("<file>", "CSV, TSV, an edge list or JSON Lines, gzipped or not; - for standard input")
    .option("--dry-run", "Check the file and show how it would be read, but store nothing");
  addReadingFlags(importing);

  define(program, "export", "Write everything as JSON Lines", () => import("./commands/export.js")).argument(
    "[file]",
    "Gzipped if it ends in .gz; standard output if left out",
  );

  define(program, "backup <file>", "Copy the embedded database", () => import("./commands/backup.js"), [
    "dataDir",
  ]);

  define(program, "timeline <account>", "Print a page of a timeline", () => import("./commands/timeline.js"))
    .option("--json", "Print the page as the HTTP API gives it")
    .option("--limit <number>", `Posts on the page (default: ${LIMITS.defaultPageItems})`, Number)
    .option("--cursor <cursor>", "The next or newer of an earlier page")
    .option("--before <time>", "Only posts created before this ISO 8601 time or date")
    .option("--types <type,...>", "Only posts of these types", commaSeparated);

  define(program, "token <account>", "Print a token for one account", () => import("./commands/token.js"), [
    "dataDir",
    "adminKey",
    "tokenSecret",
  ])
    .addOption(new Option("--scope <scope>", "What it may do (default: read)").choices(["read", "write"]))
    .option("--feeds <account,...>", "The accounts that it may name in a post's feeds", commaSeparated)
    .option("--expires-in <duration>", "Seconds, or a duration such as 15m (default: 1h)");

  addOperatorCommands(program);

  const deadLetters = program.command("dead-letters").description("List or replay the events that failed");
  define(deadLetters, "list", "List them (the default)", () => import("./commands/dead-letters.js")).option(
    "--json",
    "Print each as a line of JSON",
  );
  define(deadLetters, "replay [id...]", "Try these again, or all", () => import("./commands/replay.js"));

  // Not through `define`, which would read every FANLINE_ variable.
  program
    .command("demo")
    .description("Try Fanline on a generated community, in a scratch database")
    .option("--host <address>", "The address to listen on (FANLINE_HOST, default: 127.0.0.1)")
    .option("--port <number>", "The port to listen on (FANLINE_PORT, default: 4180, or a free one)")
    .action(async (flags) => (await import("./commands/demo.js")).run(flags));

  const simulating = define(
    program,
    "simulate",
    "Compare push, pull and hybrid on a graph",
    () => import("./commands/simulate.js"),
    ["threshold", "inboxSize", "cacheMemory", "inboxMemory", "postCacheMemory"],
  );
  describeSimulate(simulating);
  addReadingFlags(simulating);
  describePlan(
    define(program, "plan", "Estimate what a deployment needs", () => import("./commands/plan.js"), [
      "threshold",
      "inboxSize",
      "inboxTtl",
      "cacheMemory",
      "postCacheMemory",
      "logRetention",
    ]),
  );

  return program;
}
