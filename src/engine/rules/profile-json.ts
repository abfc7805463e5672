import type { AccountRow } from "../../ports/rows.js";

/** An account as users see it. Unless it is `open` to them, that is only its id and whether it is private. */
export function profileJson(
  { name, private: isPrivate, data }: AccountRow,
  open: boolean,
  counts = "",
): string {
  const dataField = open && data && data !== "null" ? `,"data":${data}` : "";
  return `{"id":${JSON.stringify(name)}${open ? counts : ""},"private":${isPrivate}${dataField}}`;
}
