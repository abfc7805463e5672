import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import {
  DEFINITIONS,
  type Definition,
  flagOf,
  SETTING_NAMES,
  variableOf,
} from "../../src/settings/definitions.js";

it("docs/settings.md has each setting as it is defined, and no other", () => {
  const page = readFileSync(new URL("../../docs/settings.md", import.meta.url), "utf8");
  const expected = SETTING_NAMES.map((name) => {
    const { kind, about, default: fallback = "" } = DEFINITIONS[name] as Definition;
    const names = [variableOf(name), flagOf(name), name].map((each) => `\`${each}\``).join("<br>");
    const value = kind.placeholder.replaceAll("|", ", ");
    return `| ${names} | ${value} | ${fallback === "" ? "none" : `\`${fallback}\``} | ${about} |`;
  });
  expect(page.match(/^\| `.*/gm)).toEqual(expected);
});
