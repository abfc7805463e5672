// Whether new accounts start private is kept in the database, so that processes with different settings cannot
// disagree. The setting can only turn it on: one server that lacks it must not publish anybody's posts.
import { z } from "zod";
import { parse } from "../../../model/parse.js";
import type { Operation } from "../../core/commit/needs.js";

export function defaultPrivacyOperation(value: unknown): Operation<boolean> {
  const isPrivate = parse(z.boolean(), value, "defaultPrivate");
  return { size: 1, declare() {}, apply: (draft) => draft.setDefaultPrivate(isPrivate) };
}
