import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { PAGES, read } from "./guide.js";

const prose = (page) => read(page).replace(/^```.*?^```$/gms, "");

it("lists every page in the README", () => {
  expect(PAGES.slice(1).filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});

it("has no link to a page or a heading that is not there", () => {
  const anchorsOf = (page) =>
    Array.from(read(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    Array.from(prose(page).matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)).flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
