import { type Command, Option } from "commander";
import {
  DEFINITIONS,
  type Definition,
  flagOf,
  SETTING_NAMES,
  type SettingName,
  type Settings,
  variableOf,
} from "../settings/definitions.js";
import { boolean } from "../settings/kinds.js";
import { resolveSettings } from "../settings/resolve.js";

export interface Invocation<Options = object> {
  settings: Settings;
  /** The flags that are the command's own. */
  options: Options;
  /** Whether a flag or a variable gave the setting, rather than its default. */
  isGiven(name: SettingName): boolean;
}

function optionFor(name: SettingName): Option {
  const { kind, about, default: fallback = "" } = DEFINITIONS[name] as Definition;
  const value = kind === boolean ? `[${kind.placeholder}]` : `<${kind.placeholder}>`;
  const notes = [variableOf(name), ...(fallback === "" ? [] : [`default: ${fallback}`])];
  return new Option(`${flagOf(name)} ${value}`, `${about} (${notes.join(", ")})`).helpGroup("Settings:");
}

/** Every command takes every setting, so that one set of flags serves for all. Its help lists those that matter to it. */
export function addSettingFlags(command: Command, listed: readonly SettingName[]): Command {
  for (const name of SETTING_NAMES) command.addOption(optionFor(name).hideHelp(!listed.includes(name)));
  return command;
}

export function invocationOf<Options>(command: Command): Invocation<Options> {
  const flags = command.opts();
  const given = Object.fromEntries(SETTING_NAMES.map((name) => [name, flags[name]]));
  return {
    settings: resolveSettings(given, process.env),
    options: flags as Options,
    // A Kubernetes link counts: it replaces the image's FANLINE_PORT, and a worker must still serve its probes.
    isGiven: (name) => given[name] !== undefined || Boolean(process.env[variableOf(name)]),
  };
}
