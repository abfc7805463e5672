import { onTestFinished } from "vitest";
import { type FanlineOptions, openFanline } from "../../src/index.js";
import { type Deployment, POSTGRES, SQLITE } from "../support/deployments.js";
import type { Actor, Write } from "../support/oracle.js";
import type { Node } from "../support/world.js";

/** These cases rest on the store and the rules alone. */
export const DATABASES = [SQLITE, POSTGRES];

export const setPrivate = (account: string, isPrivate = true): Write => ({
  op: "updateAccount",
  account,
  private: isPrivate,
});

/** One write by a token, audited. Gives its result, or the code that it was refused with. */
export async function byToken(node: Node, account: string, write: Write, feeds: string[] = []) {
  const actor: Actor = { account, scope: "write", feeds, issuedAtMs: Number.MAX_SAFE_INTEGER };
  const results = await node.attempt([write], actor);
  return typeof results === "string" ? results : results[0];
}

export async function openLibrary(deployment: Deployment, options: FanlineOptions = {}) {
  const feeds = await openFanline({ ...(await deployment.fresh()), ...options });
  onTestFinished(() => feeds.close());
  return feeds;
}

export const texts = ({ items }: { items: { text?: string }[] }) => items.map(({ text }) => text);
export const ids = ({ items }: { items: { id: string }[] }) => items.map(({ id }) => id);
